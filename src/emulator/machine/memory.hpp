#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <string>

#include "emulator/ordering/shadow.hpp"
#include "emulator/zeroed.hpp"

// A generic address is the number of a window and a place in it. Each allocation has a window to itself and
// starts in its middle, so an access that misses it on either side hits nothing else, and is blamed on the
// right one.

namespace warploom::emulator {

enum class Window : uint8_t { null, shared, local, code, constants, parameters, heap, first_allocation };

inline constexpr int window_shift = 39;

constexpr uint64_t window_base(uint64_t window) { return (2 * window + 1) << (window_shift - 1); }
constexpr uint64_t window_base(Window window) { return window_base(static_cast<uint64_t>(window)); }
constexpr bool in_window(uint64_t address, Window window) {
  return address >> window_shift == static_cast<uint64_t>(window);
}

/// As on the hardware, a shared address has the rank of its block above its 24 low bits.
inline constexpr int rank_shift = 24;

/// Memory that nothing has written holds this, which is NaN in every format that has one.
inline constexpr std::byte poison{0xff};

struct Block;

/// One stretch of memory: a buffer, a variable, a block's shared memory or a warp's stacks.
struct Region {
  enum class Kind : uint8_t { global, shared, local, constant, parameter };

  Kind kind = Kind::global;
  std::string name;  ///< With what it is: "buffer 'x'".
  uint64_t address = 0;
  std::span<std::byte> bytes;
  bool read_only = false;
  /// Not 0 for a byte that was never written, or was computed from one. Null if all are defined.
  uint8_t* undefined = nullptr;
  std::unique_ptr<Shadow> shadow;  ///< Null if races are not looked for.
  Block* block = nullptr;          ///< Of shared memory.

  /// The shadow's lines are aligned by address.
  uint64_t shadow_place(uint64_t offset) const { return offset + address % 128; }
  void add_shadow(Shadow::Users users) {
    shadow = std::make_unique<Shadow>(shadow_place(bytes.size()), users);
  }
};

/// What all blocks of a grid can address.
class GlobalMemory {
 public:
  GlobalMemory() : regions_(static_cast<size_t>(Window::first_allocation)) {}

  /// Gives `bytes` a new window.
  Region& add(std::string name, std::span<std::byte> bytes, uint64_t misalignment = 0);
  /// Fills one of the fixed windows.
  Region& place(Window window, Region::Kind kind, std::string name, std::span<std::byte> bytes);
  /// Zeros that live as long as this does.
  std::span<std::byte> allocate(uint64_t bytes);
  void mark_undefined(Region& region);

  /// The region in whose window an address lies, or null.
  Region* find(uint64_t address) {
    const uint64_t window = address >> window_shift;
    return window < regions_.size() && regions_[window].address != 0 ? &regions_[window] : nullptr;
  }
  std::deque<Region>& regions() { return regions_; }

 private:
  std::deque<Region> regions_;
  std::vector<ZeroedArray<std::byte>> owned_;
};

}  // namespace warploom::emulator

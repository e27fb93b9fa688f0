#pragma once

#include <array>
#include <cstddef>
#include <initializer_list>
#include <string>

#include "warploom/error.hpp"

namespace warploom {

// An epilogue's limits. D is not counted among its outputs.
inline constexpr size_t most_epilogue_inputs = 8;
inline constexpr size_t most_epilogue_outputs = 3;
inline constexpr size_t most_epilogue_scalars = 16;

/// A list that needs no allocation.
template <typename Item, size_t capacity>
class ShortList {
 public:
  ShortList() = default;
  ShortList(std::initializer_list<Item> items) {
    for (const Item& item : items) push_back(item);
  }

  void push_back(Item item) {
    if (size_ == capacity)
      throw LimitError("an epilogue takes at most " + std::to_string(capacity) + " of these operands");
    items_[size_++] = item;
  }
  size_t size() const { return size_; }
  Item& operator[](size_t index) { return items_[index]; }
  const Item& operator[](size_t index) const { return items_[index]; }

 private:
  std::array<Item, capacity> items_{};
  size_t size_ = 0;
};

/// What one launch works on. An address is that of the element whose indices are all 0: in the GPU's memory,
/// or in the host's for the emulator.
struct Operands {
  const void* a = nullptr;
  const void* b = nullptr;
  void* d = nullptr;
  /// `Matmul::workspace_bytes()` of scratch memory, aligned to 256 bytes, for this launch alone until it
  /// ends.
  void* workspace = nullptr;
  // One for each entry of the problem's list of that name.
  ShortList<const void*, most_epilogue_inputs> inputs;
  ShortList<void*, most_epilogue_outputs> outputs;
  ShortList<float, most_epilogue_scalars> scalars;
};

}  // namespace warploom

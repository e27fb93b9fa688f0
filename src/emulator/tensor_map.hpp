#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "ptx/types.hpp"
#include "warploom/launch.hpp"

namespace warploom::emulator {

/// What the emulator keeps in the 128 opaque bytes of a tensor map. The codes are those of
/// `tensormap.replace`.
struct TensorDescriptor {
  static constexpr int most_dimensions = 5;

  uint64_t address;
  std::array<uint64_t, most_dimensions> strides;  ///< In bytes, from the second dimension on.
  std::array<uint32_t, most_dimensions> dims;
  std::array<uint32_t, most_dimensions> box;
  std::array<uint32_t, most_dimensions> element_strides;
  uint32_t last_dimension;
  uint32_t type_code;
  uint32_t swizzle_code;
  uint8_t interleave_code;
  uint8_t fill_code;
  uint8_t atomicity_code;

  int rank() const { return static_cast<int>(last_dimension) + 1; }
  /// `none` for tf32 and the packed types.
  ptx::Type type() const;
  uint32_t element_bytes() const { return ptx::bits_of(type()) / 8; }
  /// 16 if there is no swizzle.
  uint32_t swizzle_bytes() const { return 16U << swizzle_code; }
};
static_assert(sizeof(TensorDescriptor) == 128);

TensorDescriptor descriptor_of(const TensorMap& map, uint64_t address);

/// The rule of `cuTensorMapEncodeTiled` that it breaks, worded to follow "a tensor map"; or nothing.
std::string flaw_of(const TensorDescriptor& descriptor);
std::string flaw_of(const TensorMap& map, uint64_t address);

/// Where TMA and wgmma keep the byte of a shared address, under a swizzle of 16 (none), 32, 64 or 128 bytes.
class SharedSwizzle {
 public:
  /// The pattern starts `first_line` lines of 128 bytes after a multiple of 1024.
  explicit SharedSwizzle(uint32_t bytes, uint32_t first_line = 0);

  uint64_t operator()(uint64_t address) const { return address ^ flips_[address / 128 % 8]; }

 private:
  std::array<uint8_t, 8> flips_{};
};

}  // namespace warploom::emulator

#pragma once

#include <cstdint>
#include <vector>

#include "warploom/element.hpp"

namespace warploom {

struct Dim3 {
  uint32_t x = 1;
  uint32_t y = 1;
  uint32_t z = 1;

  uint64_t count() const { return uint64_t{x} * y * z; }
  bool operator==(const Dim3&) const = default;
};

/// The threads of a launch, on a GPU or on the emulator.
struct LaunchShape {
  Dim3 grid;  ///< In blocks.
  Dim3 block;
  Dim3 cluster;               ///< In blocks.
  uint32_t shared_bytes = 0;  ///< Dynamic shared memory.

  bool operator==(const LaunchShape&) const = default;
};

/// A tiled TMA descriptor without its address, as `cuTensorMapEncodeTiled` takes it: innermost dimension
/// first, and zeros for what a load finds out of bounds.
struct TensorMap {
  Element element = Element::u8;
  std::vector<uint64_t> dims;
  std::vector<uint64_t> strides;  ///< In bytes, for every dimension but the first.
  std::vector<uint32_t> box;
  int swizzle_bytes = 0;       ///< 0, 32, 64 or 128.
  int l2_promotion_bytes = 0;  ///< 0, 64, 128 or 256.

  bool operator==(const TensorMap&) const = default;
};

}  // namespace warploom

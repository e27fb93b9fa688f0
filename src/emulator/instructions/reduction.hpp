#pragma once

#include <cstddef>

#include "ptx/isa/form.hpp"

namespace warploom::emulator {

/// How an atomic, or a copy that reduces, combines a value with what is in memory.
struct Reduction {
  ptx::Modifier operation;
  ptx::Type type;

  /// The bytes of one value.
  size_t bytes() const { return ptx::bits_of(type) / 8; }
  /// For all but `cas`. In global memory, an f32 sum flushes subnormals.
  uint64_t combine(uint64_t old, uint64_t value, bool global) const;
  /// The same for whole arrays, in place.
  void apply(std::byte* target, const std::byte* values, size_t size, bool global) const;
};

}  // namespace warploom::emulator

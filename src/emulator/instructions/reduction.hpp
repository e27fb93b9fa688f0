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
  /// For all but `cas`. An atomic in `global` memory flushes f32 subnormals, and leaves an f64 NaN as it is.
  uint64_t combine(uint64_t old, uint64_t value, bool global) const;
  /// For a copy: whole arrays, in place.
  void apply(std::byte* target, const std::byte* values, size_t size) const;
};

}  // namespace warploom::emulator

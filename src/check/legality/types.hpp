#pragma once

#include "ptx/operand.hpp"
#include "ptx/types.hpp"

// Which values fit which types.

namespace warploom::legality {

constexpr bool is_bits(ptx::Type type) { return type >= ptx::Type::b8 && type <= ptx::Type::b128; }
constexpr bool is_integer(ptx::Type type) { return type >= ptx::Type::u8 && type <= ptx::Type::s64; }
constexpr bool is_float(ptx::Type type) { return type >= ptx::Type::f16 && type <= ptx::Type::f64; }
constexpr bool is_integer_or_bits(ptx::Type type) { return is_bits(type) || is_integer(type); }

constexpr ptx::Type bits_type(int bits) {
  using enum ptx::Type;
  return bits <= 8 ? b8 : bits == 16 ? b16 : bits == 32 ? b32 : bits == 64 ? b64 : b128;
}

/// Whether, sizes apart, a register of type `found` can be used as `expected`. Untyped bits go with anything
/// but predicates, and signs do not matter. Types that no register has, such as `.bf16`, take bits alone.
constexpr bool same_kind(ptx::Type expected, ptx::Type found) {
  if (expected == found) return true;
  if (expected == ptx::Type::pred || found == ptx::Type::pred) return false;
  return is_bits(expected) || is_bits(found) || (is_integer(expected) && is_integer(found));
}

constexpr bool fits(ptx::Type expected, ptx::Type found) {
  return same_kind(expected, found) && bits_of(expected) == bits_of(found);
}

/// Whether a literal can be used as `expected`. A float gives its bits only to bits of its own size.
constexpr bool literal_fits(ptx::Type expected, ptx::Operand::Kind literal) {
  using enum ptx::Type;
  if (literal == ptx::Operand::Kind::integer) return is_integer_or_bits(expected) || expected == pred;
  return expected == f32 || expected == f64 || expected == (literal == ptx::Operand::Kind::f32 ? b32 : b64);
}

}  // namespace warploom::legality

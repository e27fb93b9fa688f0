#include "check/flow/number.hpp"

#include <algorithm>
#include <bit>

namespace warploom::analysis {
namespace {

uint64_t low_mask(int bits) { return bits >= 64 ? UINT64_MAX : (uint64_t{1} << bits) - 1; }

/// How many of the lowest bits are surely 0.
int zero_bits(const Number& number) { return std::min(number.known_bits, std::countr_zero(number.residue)); }

Number with_bits(Number range, int known_bits, uint64_t residue) {
  if (range.low == range.high) return range;
  if (known_bits >= 64) {
    const ptx::Variable* const base = range.base;
    range = Number::exactly(static_cast<int64_t>(residue));
    range.base = base;
    return range;
  }
  range.known_bits = known_bits;
  range.residue = residue & low_mask(known_bits);
  return range;
}

/// The range of `a | b` and of `a ^ b`.
Number range_of_mixed_bits(const Number& a, const Number& b) {
  if (a.low < 0 || b.low < 0) return {};
  return Number::between(
      0, static_cast<int64_t>(low_mask(std::bit_width(static_cast<uint64_t>(a.high | b.high)))));
}

}  // namespace

Number Number::absolute() const {
  if (base == nullptr) return *this;
  return with_bits({}, std::min(known_bits, std::countr_zero(base->alignment())), residue);
}

Number Number::narrowed(int bits) const {
  if (bits == 1) return *this & exactly(1);
  const auto most = static_cast<int64_t>(low_mask(bits - 1));
  if (low >= -most - 1 && high <= most) return *this;
  Number result = between(-most - 1, most);
  if (known_bits >= bits) result = exactly(static_cast<int64_t>(residue << (64 - bits)) >> (64 - bits));
  result.base = base;
  return with_bits(result, known_bits, residue);
}

Number Number::as_unsigned(int bits) const {
  return low >= 0 || base != nullptr || bits >= 64 ? *this
                                                   : *this & exactly(static_cast<int64_t>(low_mask(bits)));
}

Number either(const Number& a, const Number& b) {
  if (a.base != b.base) return either(a.absolute(), b.absolute());
  const int agreeing = std::min({a.known_bits, b.known_bits, std::countr_zero(a.residue ^ b.residue)});
  return {a.base, std::min(a.low, b.low), std::max(a.high, b.high), agreeing, a.residue & low_mask(agreeing)};
}

Number operator+(const Number& a, const Number& b) {
  if (a.base != nullptr && b.base != nullptr) return a.absolute() + b.absolute();
  int64_t low = 0;
  int64_t high = 0;
  const bool overflows =
      __builtin_add_overflow(a.low, b.low, &low) || __builtin_add_overflow(a.high, b.high, &high);
  Number sum = overflows ? Number{} : Number::between(low, high);
  sum.base = a.base != nullptr ? a.base : b.base;
  return with_bits(sum, std::min(a.known_bits, b.known_bits), a.residue + b.residue);
}

Number operator-(const Number& a, const Number& b) {
  return (b.base == nullptr ? a : a.absolute()) + b * Number::exactly(-1);
}

Number operator*(const Number& a, const Number& b) {
  if (a.base != nullptr || b.base != nullptr) return a.absolute() * b.absolute();
  int64_t corners[4];
  const bool overflows = __builtin_mul_overflow(a.low, b.low, corners) ||
                         __builtin_mul_overflow(a.low, b.high, corners + 1) ||
                         __builtin_mul_overflow(a.high, b.low, corners + 2) ||
                         __builtin_mul_overflow(a.high, b.high, corners + 3);
  const Number range = overflows ? Number{}
                                 : Number::between(*std::min_element(corners, corners + 4),
                                                   *std::max_element(corners, corners + 4));
  return with_bits(range, std::min(a.known_bits + zero_bits(b), b.known_bits + zero_bits(a)),
                   a.residue * b.residue);
}

Number operator&(const Number& a, const Number& b) {
  if (a.base != nullptr || b.base != nullptr) return a.absolute() & b.absolute();
  Number range;
  if (a.low >= 0 || b.low >= 0)
    range = Number::between(0, std::min(a.low >= 0 ? a.high : INT64_MAX, b.low >= 0 ? b.high : INT64_MAX));
  const uint64_t known_a = low_mask(a.known_bits);
  const uint64_t known_b = low_mask(b.known_bits);
  const uint64_t known = (known_a & known_b) | (known_a & ~a.residue) | (known_b & ~b.residue);
  return with_bits(range, std::countr_one(known), a.residue & b.residue);
}

Number operator|(const Number& a, const Number& b) {
  if (a.base != nullptr || b.base != nullptr) return a.absolute() | b.absolute();
  Number range = range_of_mixed_bits(a, b);
  if (range.low == 0) range = Number::between(std::max(a.low, b.low), range.high);
  return with_bits(range, std::min(a.known_bits, b.known_bits), a.residue | b.residue);
}

Number operator^(const Number& a, const Number& b) {
  if (a.base != nullptr || b.base != nullptr) return a.absolute() ^ b.absolute();
  return with_bits(range_of_mixed_bits(a, b), std::min(a.known_bits, b.known_bits), a.residue ^ b.residue);
}

Number shifted_right(const Number& a, int bits) {
  if (a.base != nullptr) return shifted_right(a.absolute(), bits);
  return with_bits(Number::between(a.low >> bits, a.high >> bits), std::max(a.known_bits - bits, 0),
                   a.residue >> bits);
}

bool is_signed(ptx::Type type) { return type >= ptx::Type::s8 && type <= ptx::Type::s64; }

bool is_integer(ptx::Type type) {
  return type >= ptx::Type::pred && type <= ptx::Type::s64 && type != ptx::Type::b128;
}

std::optional<bool> compare(ptx::Modifier comparison, ptx::Type type, int64_t a, int64_t b) {
  if (!is_integer(type)) return std::nullopt;
  // Sign extension keeps the unsigned order, so the width does not matter.
  const bool less = is_signed(type) ? a < b : static_cast<uint64_t>(a) < static_cast<uint64_t>(b);
  using enum ptx::Modifier;
  switch (comparison) {
    case eq: return a == b;
    case ne: return a != b;
    case lt:
    case lo: return less;
    case le:
    case ls: return less || a == b;
    case gt:
    case hi: return !less && a != b;
    case ge:
    case hs: return !less;
    default: return std::nullopt;
  }
}

}  // namespace warploom::analysis

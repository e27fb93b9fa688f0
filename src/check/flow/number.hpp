#pragma once

#include <cstdint>
#include <optional>

#include "ptx/function.hpp"
#include "ptx/isa/modifier.hpp"

namespace warploom::analysis {

/// What is known of an integer: a range, and its lowest bits. With a `base`, both describe its offset from
/// that shared variable. Values are signed, so a 32-bit register holds -1, never 0xFFFFFFFF.
struct Number {
  const ptx::Variable* base = nullptr;
  int64_t low = INT64_MIN;
  int64_t high = INT64_MAX;
  int known_bits = 0;
  uint64_t residue = 0;  ///< the value of the known bits

  static Number exactly(int64_t value) { return {nullptr, value, value, 64, static_cast<uint64_t>(value)}; }
  static Number between(int64_t low, int64_t high) {
    return low == high ? exactly(low) : Number{nullptr, low, high};
  }

  std::optional<int64_t> constant() const {
    return base == nullptr && low == high ? std::optional(low) : std::nullopt;
  }
  /// Without the base, of whose address only the alignment is known.
  Number absolute() const;
  /// As a register of this width holds it.
  Number narrowed(int bits) const;
  /// A number of this width, read as unsigned.
  Number as_unsigned(int bits) const;

  bool operator==(const Number&) const = default;
};

// Each gives all that is sure of the result.
Number either(const Number& a, const Number& b);
Number operator+(const Number& a, const Number& b);
Number operator-(const Number& a, const Number& b);
Number operator*(const Number& a, const Number& b);
Number operator&(const Number& a, const Number& b);
Number operator|(const Number& a, const Number& b);
Number operator^(const Number& a, const Number& b);
Number shifted_right(const Number& a, int bits);

/// The integer comparison of `setp`. Nothing for a floating-point one.
std::optional<bool> compare(ptx::Modifier comparison, ptx::Type type, int64_t a, int64_t b);
bool is_signed(ptx::Type type);
/// Bits and predicates count as integers.
bool is_integer(ptx::Type type);

}  // namespace warploom::analysis

#pragma once

#include <cstdint>

#include "emulator/simd.hpp"
#include "target/mma.hpp"

namespace warploom::emulator {

/// How a tensor core sums. In one step it multiplies exactly, aligns the products and the running sum to the
/// largest exponent among them, truncates each toward zero, and adds exactly. An f32 result is then
/// truncated, and an f16 result rounded to nearest.
struct Summation {
  int products = 0;        ///< In one step.
  int fraction_bits = 0;   ///< That a term keeps below the largest exponent.
  int least_exponent = 0;  ///< Terms are never aligned to a smaller one.
  /// fp8 on the f16 units: a step from zero over k = 0, 1, 4, 5..., one over the other k, then a rounded
  /// addition.
  bool interleaved = false;
};

Summation summation_of(Arch arch, MmaFamily family, Element input);

/// `sums[row][column] += left[k][row] * right[k][column]` over all k, on dense arrays of codes.
///
/// Both factors have k outermost and the arithmetic treats them alike, so a caller puts its longer side in
/// the columns, along which the work is vectorised.
struct Product {
  /// Single bits come as u4, four of them to a code, and count the ones of an `and` or an `xor`.
  enum class Term : uint8_t { product, ones_of_and, ones_of_xor };

  static constexpr int most_rows = 64;
  static constexpr int most_columns = 256;

  int rows = 0;
  int columns = 0;
  int depth = 0;
  Element left = Element::f16;
  Element right = Element::f16;
  Element addend = Element::f32;  ///< Of the sums before.
  Element result = Element::f32;  ///< Of the sums after.
  Summation summation;            ///< For floats.
  bool saturate = false;          ///< For integers.
  Term term = Term::product;
};

/// For all but f64. A code may have anything above its element's bits.
void multiply_accumulate(const Product& product, const uint32_t* left, const uint32_t* right, uint32_t* sums,
                         SimdLevel level = simd_level());

/// For f64, which is a chain of fused multiply-adds.
void multiply_accumulate(const Product& product, const uint64_t* left, const uint64_t* right, uint64_t* sums);

}  // namespace warploom::emulator

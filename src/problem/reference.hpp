#pragma once

#include <span>
#include <vector>

#include "problem/host_matrix.hpp"

namespace warploom {

/// A `ReferenceTile` of about this many rows and columns stays in the cache.
inline constexpr int64_t reference_tile_size = 128;

/// Some elements of A @ B, summed in float64 from the decoded operands, in the order of k.
class ReferenceTile {
 public:
  /// `b_transposed` has a row for each column of the product.
  ReferenceTile(const MatrixView& a, const MatrixView& b_transposed, std::span<const int64_t> rows,
                std::span<const int64_t> columns, bool with_magnitudes);

  /// Element (`rows[i]`, `columns[j]`).
  double sum(int64_t i, int64_t j) const { return sums_[i * pitch_ + j]; }
  /// The sum of its products' `term_magnitude`s.
  double magnitude(int64_t i, int64_t j) const { return magnitudes_[i * pitch_ + j]; }

 private:
  int64_t pitch_;
  std::vector<double> sums_;
  std::vector<double> magnitudes_;
};

/// Replaces each value by the magnitude that it counts for in an error bound. A tensor core aligns a
/// subnormal as if it were the least normal number, so that is what it counts for.
void to_term_magnitudes(Element element, std::span<double> values);

/// How far a tensor core's f32 sum of `k` products can be from the true one, in any order of summing.
///
/// Each product is truncated at least 24 bits below the largest term of its step, and each step of four or
/// more truncates the running sum as well. Together that is less than 2^-23 of `magnitude` for each product.
inline double summation_error(int64_t k, double magnitude) {
  return static_cast<double>(k + 2) * (0x1p-23 * magnitude + (magnitude > 0 ? 0x1p-149 : 0));
}

}  // namespace warploom

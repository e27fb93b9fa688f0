#pragma once

#include <optional>

#include "problem/host_matrix.hpp"

namespace warploom {

struct VerifyOptions {
  /// The operands' sums are exact in f32, as `fill_exact`'s are, so no error but the output's rounding is
  /// allowed.
  bool exact = false;
  uint64_t seed = 0;
  /// Up to this many products, every element is compared with the reference. Past it, every row is compared
  /// by a random projection, and a seeded sample of elements, edges included, one by one.
  double most_products_in_full = 0x1p32;

  bool is_in_full(int64_t m, int64_t n, int64_t k) const {
    return static_cast<double>(m) * static_cast<double>(n) * static_cast<double>(k) <= most_products_in_full;
  }
};

struct Mismatch {
  int64_t row = 0;
  int64_t column = 0;
  double found = 0;
  double expected = 0;   ///< Before rounding to the output's format.
  double tolerance = 0;  ///< Likewise.
};

/// The first element of `d`, by rows, that no rightly rounded f32 sum of `a @ b` could give. NaN and the
/// infinities have to be where the float64 reference has them.
std::optional<Mismatch> verify(const MatrixView& a, const MatrixView& b, const MatrixView& d,
                               const VerifyOptions& options = {});

}  // namespace warploom

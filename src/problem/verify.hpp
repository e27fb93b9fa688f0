#pragma once

#include <optional>

#include "warploom/operands.hpp"
#include "warploom/problem.hpp"

namespace warploom {

struct VerifyOptions {
  /// The sums of a and b are exact in f32, as `fill_exact`'s are, so they are allowed no error.
  bool exact = false;
  uint64_t seed = 0;
  /// Up to this many products, every element is compared with the reference. Past it a seeded sample is, with
  /// the edges and one element of every 64 x 16; and each row by a random projection, or under an epilogue
  /// for NaN.
  double most_products_in_full = 0x1p32;

  bool is_in_full(const Problem& problem) const { return products(problem) <= most_products_in_full; }
};

struct Mismatch {
  size_t buffer = 0;  ///< An index into `buffers_of`.
  int64_t batch = 0;
  int64_t row = 0;
  int64_t column = 0;
  double found = 0;
  double expected = 0;   ///< Before rounding to the output's format.
  double tolerance = 0;  ///< Likewise.
};

/// The first element of the outputs, by batch and then by row, that a right kernel could not have written.
/// NaN and the infinities have to be where the float64 reference has them. The operands are in host memory.
std::optional<Mismatch> verify(const Problem& problem, const Operands& operands,
                               const VerifyOptions& options = {});

}  // namespace warploom

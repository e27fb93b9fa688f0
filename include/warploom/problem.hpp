#pragma once

#include <cstdint>

#include "warploom/element.hpp"

namespace warploom {

/// How a matrix lies in memory. Element (r, c) is `r * row_stride + c * column_stride` elements from its
/// address.
struct MatrixFormat {
  Element element = Element::bf16;
  int64_t row_stride = 0;
  int64_t column_stride = 1;
  int alignment = 16;        ///< A power of two, in bytes, that divides the address of element (0, 0).
  int64_t batch_stride = 0;  ///< In elements. With zero, every product of a batch has the same input.

  bool operator==(const MatrixFormat&) const = default;
};

constexpr MatrixFormat row_major(Element element, int64_t leading_dimension) {
  return {.element = element, .row_stride = leading_dimension, .column_stride = 1};
}

constexpr MatrixFormat column_major(Element element, int64_t leading_dimension) {
  return {.element = element, .row_stride = 1, .column_stride = leading_dimension};
}

/// D[m, n] = A[m, k] @ B[k, n], summed in f32; `batch` times over.
struct Problem {
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  MatrixFormat a;
  MatrixFormat b;
  MatrixFormat d;
  int64_t batch = 1;

  bool operator==(const Problem&) const = default;
};

/// What the caller asks of a plan, beside speed.
struct PlanLimits {
  /// Zero works too: misaligned operands then take a slower kernel.
  int64_t workspace_bytes = INT64_MAX;
  /// A row of the result has the same bits whatever m is, since K is never split.
  bool batch_invariant = false;

  bool operator==(const PlanLimits&) const = default;
};

}  // namespace warploom

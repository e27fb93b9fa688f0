#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "warploom/element.hpp"
#include "warploom/epilogue.hpp"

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

/// An array that an epilogue reads or writes, of f32, f16 or bf16. An input broadcasts as in NumPy: [n] is a
/// row and [m, 1] a column. An output has its `output_shape`, give or take dimensions of size 1.
struct ArrayFormat {
  std::string name;
  Element element = Element::bf16;
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;  ///< In elements. None means dense and row-major.
  int alignment = 16;

  bool operator==(const ArrayFormat&) const = default;
};

/// D = epilogue(A[m, k] @ B[k, n]), summed in f32; `batch` times over. D is [m, n], unless the epilogue pairs
/// its columns or reduces it.
struct Problem {
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  MatrixFormat a;
  MatrixFormat b;
  MatrixFormat d;
  int64_t batch = 1;
  Epilogue epilogue;
  std::vector<ArrayFormat> inputs;
  std::vector<ArrayFormat> outputs;
  std::vector<std::string> scalars;  ///< The names whose values come with each launch.

  bool operator==(const Problem&) const = default;
};

/// How many multiplications it takes.
inline double products(const Problem& problem) {
  return static_cast<double>(problem.batch) * static_cast<double>(problem.m * problem.n) *
         static_cast<double>(problem.k);
}

struct MatrixSizes {
  int64_t rows = 0;
  int64_t columns = 0;
};

/// D's, for each product of the batch. It reads the problem's sizes and epilogue alone, as the next call
/// does.
MatrixSizes d_sizes(const Problem& problem);

/// The columns that one of the epilogue's `operand_names` broadcasts to: n, or n / 2 if it meets paired
/// columns.
int64_t operand_width(const Problem& problem, std::string_view name);

/// Of one of the epilogue's `output_names`: [m, width], or [m] or [width] for a reduction; after `batch`,
/// unless that is 1.
std::vector<int64_t> output_shape(const Problem& problem, std::string_view name);

/// What the caller asks of a plan, beside speed.
struct PlanLimits {
  /// Zero works too: misaligned operands then take a slower kernel.
  int64_t workspace_bytes = INT64_MAX;
  /// A row of the result has the same bits whatever m is, since K is never split.
  bool batch_invariant = false;

  bool operator==(const PlanLimits&) const = default;
};

}  // namespace warploom

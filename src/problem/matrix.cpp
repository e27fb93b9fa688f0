#include "problem/matrix.hpp"

#include <algorithm>
#include <array>

#include "formats/element.hpp"
#include "support/overlap.hpp"

namespace warploom {
namespace {

std::array<StridedAxis, 3> axes_of(const Matrix& matrix) {
  const MatrixFormat& format = matrix.format;
  return {{{matrix.batch, format.batch_stride},
           {matrix.rows, format.row_stride},
           {matrix.columns, format.column_stride}}};
}

int64_t distinct_matrices(const Problem& problem, const MatrixFormat& input) {
  return input.batch_stride == 0 ? std::min<int64_t>(problem.batch, 1) : problem.batch;
}

}  // namespace

Matrix matrix_a(const Problem& problem) {
  return {problem.m, problem.k, problem.a, distinct_matrices(problem, problem.a)};
}

Matrix matrix_b(const Problem& problem) {
  return {problem.k, problem.n, problem.b, distinct_matrices(problem, problem.b)};
}

Matrix matrix_d(const Problem& problem) {
  const auto [rows, columns] = d_sizes(problem);
  return {rows, columns, problem.d, problem.batch};
}

Footprint Matrix::footprint() const {
  if (empty()) return {};
  const int64_t item = bytes(format.element);
  Footprint footprint{.bytes = item};
  for (const auto [count, stride] : axes_of(*this)) {
    footprint.first_byte += std::min<int64_t>((count - 1) * stride, 0) * item;
    footprint.bytes += (count - 1) * std::abs(stride) * item;
  }
  return footprint;
}

bool same_layout(const Matrix& first, const Matrix& second) {
  return first.format.element == second.format.element &&
         std::ranges::equal(axes_of(first), axes_of(second), [](StridedAxis one, StridedAxis other) {
           return one.size == other.size && (one.size == 1 || one.stride == other.stride);
         });
}

bool Matrix::overlaps_itself() const { return warploom::overlaps_itself(axes_of(*this)); }

bool overlap(const Matrix& first, const void* first_address, const Matrix& second,
             const void* second_address) {
  return overlap({first_address, bytes(first.format.element), axes_of(first)},
                 {second_address, bytes(second.format.element), axes_of(second)});
}

}  // namespace warploom

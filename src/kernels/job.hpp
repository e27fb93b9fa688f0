#pragma once

#include <cstdlib>
#include <utility>

#include "kernels/plan.hpp"

namespace warploom::kernels {

/// A matrix in one of a plan's buffers.
struct BufferMatrix {
  Address address{};
  int64_t rows = 1;
  int64_t columns = 1;
  MatrixFormat format;

  /// Whether the next row is nearer in memory than the next column, as in a column-major matrix.
  bool has_nearer_rows() const {
    return rows > 1 && (columns == 1 || std::abs(format.row_stride) < std::abs(format.column_stride));
  }

  BufferMatrix transposed() const {
    BufferMatrix result = *this;
    std::swap(result.rows, result.columns);
    std::swap(result.format.row_stride, result.format.column_stride);
    return result;
  }
};

/// What one matmul kernel computes: D[m, n] = A[m, k] @ transpose(B[n, k]). A is the instruction's A, and may
/// be either of the problem's operands.
struct Job {
  BufferMatrix a;
  BufferMatrix b;
  BufferMatrix d;

  static Job from(const Problem& problem) {
    return {{{Buffer::a}, problem.m, problem.k, problem.a},
            BufferMatrix{{Buffer::b}, problem.k, problem.n, problem.b}.transposed(),
            {{Buffer::d}, problem.m, problem.n, problem.d}};
  }

  /// The same product with the operands' roles exchanged.
  Job swapped() const { return {b, a, d.transposed()}; }

  int64_t m() const { return d.rows; }
  int64_t n() const { return d.columns; }
  int64_t k() const { return a.columns; }
};

}  // namespace warploom::kernels

#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "warploom/problem.hpp"

namespace warploom {

/// The bytes from a matrix's lowest element to the end of its highest, gaps included.
struct Footprint {
  int64_t first_byte = 0;  ///< From element (0, 0). It is negative if a stride is.
  int64_t bytes = 0;
};

/// One of a problem's matrices, without its values.
struct Matrix {
  int64_t rows = 0;
  int64_t columns = 0;
  MatrixFormat format;

  bool empty() const { return rows == 0 || columns == 0; }
  int64_t index(int64_t row, int64_t column) const {
    return row * format.row_stride + column * format.column_stride;
  }
  Matrix transposed() const {
    return {columns,
            rows,
            {format.element, format.column_stride, format.row_stride, format.alignment, format.batch_stride}};
  }
  /// Whether walking along a row takes the shorter steps through memory.
  bool runs_along_rows() const {
    return rows == 1 || (columns != 1 && std::abs(format.column_stride) <= std::abs(format.row_stride));
  }

  Footprint footprint() const;
  /// Whether two elements have the same address.
  bool overlaps_itself() const;
};

inline Matrix matrix_a(const Problem& problem) { return {problem.m, problem.k, problem.a}; }
inline Matrix matrix_b(const Problem& problem) { return {problem.k, problem.n, problem.b}; }
inline Matrix matrix_d(const Problem& problem) { return {problem.m, problem.n, problem.d}; }

/// Whether the two matrices share a byte. Two views that lie side by side in the rows of one array do not.
bool overlap(const Matrix& first, const void* first_address, const Matrix& second,
             const void* second_address);

}  // namespace warploom

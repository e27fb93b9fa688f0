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

/// One of a problem's matrices, or a batch of them, without its values.
struct Matrix {
  int64_t rows = 0;
  int64_t columns = 0;
  MatrixFormat format;
  int64_t batch = 1;

  int64_t size() const { return batch * rows * columns; }
  bool empty() const { return rows == 0 || columns == 0 || batch == 0; }
  int64_t index(int64_t row, int64_t column) const {
    return row * format.row_stride + column * format.column_stride;
  }
  Matrix transposed() const {
    return {columns,
            rows,
            {format.element, format.column_stride, format.row_stride, format.alignment, format.batch_stride},
            batch};
  }
  /// Whether walking along a row takes the shorter steps through memory.
  bool runs_along_rows() const {
    return rows == 1 || (columns != 1 && std::abs(format.column_stride) <= std::abs(format.row_stride));
  }

  Footprint footprint() const;
  /// Whether two elements have the same address.
  bool overlaps_itself() const;
};

// An input that the whole batch shares is one matrix.
Matrix matrix_a(const Problem& problem);
Matrix matrix_b(const Problem& problem);
Matrix matrix_d(const Problem& problem);

/// Whether every index has the same offset in both.
bool same_layout(const Matrix& first, const Matrix& second);

/// Whether the two matrices share a byte. Two views that lie side by side in the rows of one array do not.
bool overlap(const Matrix& first, const void* first_address, const Matrix& second,
             const void* second_address);

}  // namespace warploom

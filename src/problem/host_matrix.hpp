#pragma once

#include <memory>
#include <optional>
#include <span>

#include "problem/matrix.hpp"

namespace warploom {

/// A matrix's values in host memory.
struct MatrixView : Matrix {
  const std::byte* data = nullptr;  ///< Element (0, 0).

  MatrixView transposed() const { return {Matrix::transposed(), data}; }
  /// One matrix of the batch. The calls below read the first.
  MatrixView slice(int64_t which) const;
  double at(int64_t row, int64_t column) const;

  /// Puts element (`which_rows[i]`, `first_column + j`) in `values[j * pitch + i]`.
  void decode_tile(std::span<const int64_t> which_rows, int64_t first_column, int64_t column_count,
                   double* values, int64_t pitch) const;
};

/// Copies the elements' bits to a matrix of the same sizes and element, and leaves its gaps alone.
void copy(const MatrixView& source, const Matrix& target, std::byte* target_data);

/// A matrix in memory of its own, laid out to expose a faulty kernel. Its address is no more aligned than its
/// format says. It begins as poison, which is NaN in every float, and so do its gaps and a band on either
/// side.
class GuardedMatrix {
 public:
  static constexpr std::byte poison{0xff};

  explicit GuardedMatrix(const Matrix& matrix);

  const Matrix& matrix() const { return matrix_; }
  MatrixView view() const { return {matrix_, data()}; }
  /// Element (0, 0).
  std::byte* data() const { return storage_.data() + origin_; }

  /// Everything, bands included, at a multiple of 256 bytes: what to copy to a GPU.
  std::span<std::byte> storage() const { return storage_; }
  /// Where element (0, 0) is in `storage`.
  int64_t origin() const { return origin_; }

  /// Stores `values`, rounded to nearest, along a row or else down a column.
  void store_run(int64_t batch, int64_t row, int64_t column, bool along_row, std::span<const float> values);

  /// The offset from element (0, 0) of the first byte that belongs to no element and is no longer poison.
  std::optional<int64_t> first_stray_write() const;

 private:
  Matrix matrix_;
  std::unique_ptr<std::byte[]> allocation_;
  std::span<std::byte> storage_;
  int64_t origin_ = 0;
};

}  // namespace warploom

#include "problem/host_matrix.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

#include "formats/access.hpp"
#include "formats/element.hpp"
#include "support/integers.hpp"
#include "support/parallel.hpp"

namespace warploom {
namespace {

constexpr int64_t band_bytes = 4096;

/// Calls `visit(batch, row, column, count)` for runs of adjacent elements that together cover `matrix`.
template <typename Visit>
void for_each_run(const Matrix& matrix, bool whole_rows, Visit&& visit) {
  const int64_t run = whole_rows ? matrix.columns : 1;
  for (int64_t line = 0; line < matrix.batch * matrix.rows && !matrix.empty(); ++line) {
    for (int64_t column = 0; column < matrix.columns; column += run)
      visit(line / matrix.rows, line % matrix.rows, column, run);
  }
}

int64_t index_of(const Matrix& matrix, int64_t batch, int64_t row, int64_t column) {
  return batch * matrix.format.batch_stride + matrix.index(row, column);
}

}  // namespace

MatrixView MatrixView::slice(int64_t which) const {
  return {{rows, columns, format}, data + which * format.batch_stride * bytes(format.element)};
}

double MatrixView::at(int64_t row, int64_t column) const {
  return decode(format.element, load_code(format.element, data, index(row, column)));
}

void MatrixView::decode_tile(std::span<const int64_t> which_rows, int64_t first_column, int64_t column_count,
                             double* values, int64_t pitch) const {
  const int64_t row_count = std::ssize(which_rows);
  with_reader(format.element, data, [&](auto read) {
    const auto copy = [&](int64_t i, int64_t j) {
      values[j * pitch + i] = read(index(which_rows[i], first_column + j));
    };
    if (runs_along_rows()) {
      for (int64_t i = 0; i < row_count; ++i) {
        for (int64_t j = 0; j < column_count; ++j) copy(i, j);
      }
    } else {
      for (int64_t j = 0; j < column_count; ++j) {
        for (int64_t i = 0; i < row_count; ++i) copy(i, j);
      }
    }
  });
}

GuardedMatrix::GuardedMatrix(const Matrix& matrix) : matrix_(matrix) {
  const Footprint footprint = matrix.footprint();
  const int64_t alignment = std::max(matrix.format.alignment, 256);
  origin_ = round_up(band_bytes - footprint.first_byte, alignment) + matrix.format.alignment % 256;
  const int64_t size = origin_ + footprint.first_byte + footprint.bytes + band_bytes;
  allocation_ = std::make_unique_for_overwrite<std::byte[]>(size + alignment);
  const auto address = reinterpret_cast<intptr_t>(allocation_.get());
  storage_ = {allocation_.get() + (round_up(address, alignment) - address), static_cast<size_t>(size)};

  // Most of the time goes to the first touch of each page, which threads can share.
  constexpr int64_t chunk = 16 << 20;
  parallel_for(ceil_div(size, chunk), [&](int64_t part) {
    std::fill_n(&storage_[part * chunk], std::min(chunk, size - part * chunk), poison);
  });
}

void GuardedMatrix::store_run(int64_t batch, int64_t row, int64_t column, bool along_row,
                              std::span<const float> values) {
  const int64_t first = index_of(matrix_, batch, row, column);
  const int64_t stride = along_row ? matrix_.format.column_stride : matrix_.format.row_stride;
  with_writer(matrix_.format.element, data(), [&](auto write) {
    for (int64_t i = 0; i < std::ssize(values); ++i) write(first + i * stride, values[i]);
  });
}

void copy(const MatrixView& source, const Matrix& target, std::byte* target_data) {
  const Matrix to = target.runs_along_rows() ? target : target.transposed();
  const MatrixView from = target.runs_along_rows() ? source : source.transposed();
  const int64_t size = bytes(to.format.element);
  for_each_run(to, to.format.column_stride == 1 && from.format.column_stride == 1,
               [&](int64_t batch, int64_t row, int64_t column, int64_t count) {
                 std::memcpy(target_data + index_of(to, batch, row, column) * size,
                             from.data + index_of(from, batch, row, column) * size, count * size);
               });
}

std::optional<int64_t> GuardedMatrix::first_stray_write() const {
  const Matrix matrix = matrix_.runs_along_rows() ? matrix_ : matrix_.transposed();
  const int64_t size = bytes(matrix.format.element);
  const Footprint footprint = matrix.footprint();
  const bool has_gaps = footprint.bytes != matrix.size() * size;
  std::vector<bool> is_element(has_gaps ? storage_.size() / size + 1 : 0);
  if (has_gaps) {
    for_each_run(matrix, matrix.format.column_stride == 1,
                 [&](int64_t batch, int64_t row, int64_t column, int64_t count) {
                   const auto first =
                       is_element.begin() + origin_ / size + index_of(matrix, batch, row, column);
                   std::fill(first, first + count, true);
                 });
  }
  for (int64_t offset = 0; offset < std::ssize(storage_); ++offset) {
    if (!has_gaps && offset == origin_ + footprint.first_byte) offset += footprint.bytes;
    if (storage_[offset] != poison && !(has_gaps && is_element[offset / size])) return offset - origin_;
  }
  return std::nullopt;
}

}  // namespace warploom

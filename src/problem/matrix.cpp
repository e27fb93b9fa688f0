#include "problem/matrix.hpp"

#include <algorithm>
#include <numeric>

#include "formats/element.hpp"

namespace warploom {
namespace {

/// A matrix as `count` runs of `length` bytes, `pitch` bytes apart.
struct Runs {
  int64_t start;
  int64_t count;
  int64_t length;
  int64_t pitch;

  Runs(const Matrix& any, const void* address) {
    const Matrix matrix = any.runs_along_rows() ? any : any.transposed();
    start = reinterpret_cast<intptr_t>(address) + matrix.footprint().first_byte;
    length = Matrix{1, matrix.columns, matrix.format}.footprint().bytes;
    pitch = matrix.rows == 1 ? 0 : std::abs(matrix.format.row_stride) * bytes(matrix.format.element);
    count = pitch == 0 ? 1 : matrix.rows;
  }

  int64_t end() const { return start + (count - 1) * pitch + length; }

  bool meets(int64_t from, int64_t to) const {
    const int64_t first_to_end_after =
        from < start + length ? 0 : (from - start - length) / std::max<int64_t>(pitch, 1) + 1;
    return first_to_end_after < count && start + first_to_end_after * pitch < to;
  }
};

}  // namespace

Footprint Matrix::footprint() const {
  if (empty()) return {};
  const int64_t down = (rows - 1) * format.row_stride;
  const int64_t across = (columns - 1) * format.column_stride;
  const int64_t size = bytes(format.element);
  return {.first_byte = (std::min<int64_t>(down, 0) + std::min<int64_t>(across, 0)) * size,
          .bytes = (std::abs(down) + std::abs(across) + 1) * size};
}

bool Matrix::overlaps_itself() const {
  if (empty()) return false;
  const int64_t down = std::abs(format.row_stride);
  const int64_t across = std::abs(format.column_stride);
  if (down == 0 || across == 0) return (down == 0 && rows > 1) || (across == 0 && columns > 1);
  // The nearest two elements that could coincide are across / gcd rows and down / gcd columns apart.
  const int64_t divisor = std::gcd(down, across);
  return across / divisor < rows && down / divisor < columns;
}

bool overlap(const Matrix& first, const void* first_address, const Matrix& second,
             const void* second_address) {
  if (first.empty() || second.empty()) return false;
  Runs few(first, first_address);
  Runs many(second, second_address);
  if (few.end() <= many.start || many.end() <= few.start) return false;
  if (few.pitch == many.pitch) {
    // The pattern repeats with each pitch, so the first run of the later one decides.
    if (few.start < many.start) std::swap(few, many);
    return many.meets(few.start, few.start + few.length);
  }
  if (few.count > many.count) std::swap(few, many);
  for (int64_t run = 0; run < few.count; ++run) {
    const int64_t from = few.start + run * few.pitch;
    if (many.meets(from, from + few.length)) return true;
  }
  return false;
}

}  // namespace warploom

#include "problem/matrix.hpp"

#include <algorithm>
#include <array>

#include "formats/element.hpp"
#include "support/overlap.hpp"

namespace warploom {
namespace {

std::array<StridedAxis, 2> axes_of(const Matrix& matrix) {
  return {{{matrix.rows, matrix.format.row_stride}, {matrix.columns, matrix.format.column_stride}}};
}

}  // namespace

Footprint Matrix::footprint() const {
  if (empty()) return {};
  const int64_t down = (rows - 1) * format.row_stride;
  const int64_t across = (columns - 1) * format.column_stride;
  const int64_t size = bytes(format.element);
  return {.first_byte = (std::min<int64_t>(down, 0) + std::min<int64_t>(across, 0)) * size,
          .bytes = (std::abs(down) + std::abs(across) + 1) * size};
}

bool Matrix::overlaps_itself() const { return warploom::overlaps_itself(axes_of(*this)); }

bool overlap(const Matrix& first, const void* first_address, const Matrix& second,
             const void* second_address) {
  // Every launch asks, so matrices that lie apart are settled without the search.
  const Footprint one = first.footprint();
  const Footprint other = second.footprint();
  const int64_t gap = reinterpret_cast<intptr_t>(second_address) + other.first_byte -
                      (reinterpret_cast<intptr_t>(first_address) + one.first_byte);
  if (gap >= one.bytes || -gap >= other.bytes) return false;
  return overlap({first_address, bytes(first.format.element), axes_of(first)},
                 {second_address, bytes(second.format.element), axes_of(second)});
}

}  // namespace warploom

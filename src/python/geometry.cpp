#include "geometry.hpp"

#include <algorithm>
#include <utility>

#include "support/fail.hpp"

namespace warploom::python {
namespace {

constexpr Axis single{.size = 1, .stride = 0};

Axis without_idle_stride(Axis axis) { return axis.size == 1 ? single : axis; }

std::string with_shape(const View& view) { return fmt::format("{} {}", view.name, to_string(view.shape())); }

bool is_matrix(const View& view) {
  if (view.axes.empty()) fail("{} must have at least 1 dimension, but is a scalar", view.name);
  return view.axes.size() > 1;
}

}  // namespace

Matrices::Matrices(const View& view, bool has_rows, bool has_columns)
    : view(&view), batch_rank(view.axes.size()), rows(single), columns(single) {
  if (has_columns && batch_rank > 0) columns = without_idle_stride(view.axes[--batch_rank]);
  if (has_rows && batch_rank > 0) rows = without_idle_stride(view.axes[--batch_rank]);
}

Axis Matrices::batch(size_t index, size_t count) const {
  const size_t missing = count - batch_rank;
  return index < missing ? single : without_idle_stride(view->axes[index - missing]);
}

Geometry::Geometry(const View& a, const View& b, bool transpose_b)
    : has_rows_(is_matrix(a)), has_columns_(is_matrix(b)), a_(a, has_rows_, true), b_(b, true, has_columns_) {
  if (transpose_b && has_columns_) std::swap(b_.rows, b_.columns);
  if (a_.columns.size != b_.rows.size) {
    const char* along_b = transpose_b ? "columns" : "rows";
    fail("{} and {} cannot be multiplied: {} has {} {}, but {} has {} {}", with_shape(a), with_shape(b),
         a.name, a_.columns.size, has_rows_ ? "columns" : "elements", b.name, b_.rows.size,
         has_columns_ ? along_b : "elements");
  }
  const size_t count = std::max(a_.batch_rank, b_.batch_rank);
  for (size_t index = 0; index < count; ++index) {
    const int64_t of_a = a_.batch(index, count).size;
    const int64_t of_b = b_.batch(index, count).size;
    if (of_a != of_b && of_a != 1 && of_b != 1) {
      fail("the batch dimensions of {} and {} do not broadcast: {} is not {}, and neither is 1",
           with_shape(a), with_shape(b), of_a, of_b);
    }
    batch_.push_back(of_a == 1 ? of_b : of_a);
  }
}

Shape Geometry::shape(Extent extent) const {
  Shape sizes = batch_;
  if (has_rows_ && extent.keeps_rows) sizes.push_back(a_.rows.size);
  if (has_columns_ && extent.keeps_columns) sizes.push_back(b_.columns.size / (extent.is_paired ? 2 : 1));
  return sizes;
}

bool broadcasts(const View& view, const Shape& to) {
  if (view.axes.size() > to.size()) return false;
  return std::equal(view.axes.begin(), view.axes.end(), to.end() - view.axes.size(),
                    [](const Axis& axis, int64_t size) { return axis.size == 1 || axis.size == size; });
}

}  // namespace warploom::python

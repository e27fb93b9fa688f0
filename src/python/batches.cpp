#include "batches.hpp"

#include <algorithm>
#include <utility>

#include "support/fail.hpp"

namespace warploom::python {
namespace {

constexpr Axis single{.size = 1, .stride = 0};

/// An operand as matrices. A vector lacks the `outer` axis: a's rows, or b's columns.
struct Matrices {
  Axes batches;
  Axis inner = single;
  Axis outer = single;
  bool is_vector;

  Matrices(const View& view, bool inner_is_last) : batches(view.axes), is_vector(view.axes.size() == 1) {
    if (batches.empty()) fail("{} must have at least 1 dimension, but is a scalar", view.name);
    inner = batches.pop_back();
    if (is_vector) return;
    outer = batches.pop_back();
    if (!inner_is_last) std::swap(inner, outer);
  }

  /// Axis `index` of `count` broadcast ones.
  Axis batch(size_t index, size_t count) const {
    const size_t missing = count - batches.size();
    return index < missing || batches[index - missing].size == 1 ? single : batches[index - missing];
  }
};

std::string with_shape(const View& view) { return fmt::format("{} {}", view.name, to_string(view.shape())); }

/// Merges into `matrix` every batch axis that continues it: one along which `shared` stands still.
void fold(ShortList<BatchAxis>& batches, BatchAxis& matrix, int64_t BatchAxis::* shared) {
  const auto continues = [&](const BatchAxis& axis) {
    if (axis.*shared != 0) return false;
    return matrix.size == 1 || (axis.a == matrix.a * matrix.size && axis.b == matrix.b * matrix.size &&
                                axis.d == matrix.d * matrix.size);
  };
  // From the innermost, which is the one that the others can continue.
  for (size_t index = batches.size(); index-- > 0;) {
    const BatchAxis axis = batches[index];
    if (!continues(axis)) continue;
    matrix = matrix.size == 1 ? axis : BatchAxis{matrix.size * axis.size, matrix.a, matrix.b, matrix.d};
    batches.erase(&batches[index]);
    index = batches.size();
  }
}

/// Rows and a batch axis that share b are alike, so the longest of them should be the one that a kernel
/// takes.
void take_longest_as_rows(ShortList<BatchAxis>& batches, BatchAxis& rows) {
  for (BatchAxis& axis : batches) {
    if (axis.b == 0 && axis.size > rows.size) std::swap(axis, rows);
  }
}

MatrixFormat format(const View& view, int64_t row_stride, int64_t column_stride,
                    const ShortList<BatchAxis>& batches, int64_t BatchAxis::* stride) {
  int alignment = alignment_of(view.data);
  for (const BatchAxis& axis : batches) {
    alignment = std::min(alignment, alignment_of(view.data + axis.*stride * view.item_bytes()));
  }
  return {view.element(), row_stride, column_stride, alignment};
}

}  // namespace

Shape result_shape(const Factors& factors) {
  const Matrices a(factors.a, true);
  const Matrices b(factors.b, factors.transpose_b);
  if (a.inner.size != b.inner.size) {
    fail("{} and {} cannot be multiplied: {} has {} {}, but {} has {} {}", with_shape(factors.a),
         with_shape(factors.b), factors.a.name, a.inner.size, a.is_vector ? "elements" : "columns",
         factors.b.name, b.inner.size, b.is_vector ? "elements" : (factors.transpose_b ? "columns" : "rows"));
  }
  Shape shape;
  const size_t count = std::max(a.batches.size(), b.batches.size());
  for (size_t index = 0; index < count; ++index) {
    const int64_t of_a = a.batch(index, count).size;
    const int64_t of_b = b.batch(index, count).size;
    if (of_a != of_b && of_a != 1 && of_b != 1) {
      fail("the batch dimensions of {} and {} do not broadcast: {} is not {}, and neither is 1",
           with_shape(factors.a), with_shape(factors.b), of_a, of_b);
    }
    shape.push_back(of_a == 1 ? of_b : of_a);
  }
  if (!a.is_vector) shape.push_back(a.outer.size);
  if (!b.is_vector) shape.push_back(b.outer.size);
  return shape;
}

Batches split_into_batches(const Factors& factors, const View& d) {
  const Matrices a(factors.a, true);
  const Matrices b(factors.b, factors.transpose_b);
  Axes d_batches = d.axes;
  BatchAxis columns{b.outer.size, 0, b.outer.stride, b.is_vector ? 0 : d_batches.pop_back().stride};
  BatchAxis rows{a.outer.size, a.outer.stride, 0, a.is_vector ? 0 : d_batches.pop_back().stride};

  Batches batches;
  batches.first = {.a = factors.a.data, .b = factors.b.data, .d = d.data};
  ShortList<BatchAxis>& axes = batches.axes;
  for (size_t index = 0, count = d_batches.size(); index < count; ++index) {
    const auto [size, stride] = d_batches[index];
    if (size != 1) axes.push_back({size, a.batch(index, count).stride, b.batch(index, count).stride, stride});
  }
  fold(axes, rows, &BatchAxis::b);
  fold(axes, columns, &BatchAxis::a);
  // Only where the rows of a and d stay contiguous, as the fast kernels need.
  if (a.inner.stride == 1 && columns.d == 1) take_longest_as_rows(axes, rows);

  batches.problem = {.m = rows.size,
                     .n = columns.size,
                     .k = a.inner.size,
                     .a = format(factors.a, rows.a, a.inner.stride, axes, &BatchAxis::a),
                     .b = format(factors.b, b.inner.stride, columns.b, axes, &BatchAxis::b),
                     .d = format(d, rows.d, columns.d, axes, &BatchAxis::d)};
  return batches;
}

int64_t Batches::count() const {
  int64_t product = 1;
  for (const BatchAxis& axis : axes) product *= axis.size;
  return product;
}

Operands Batches::operands(int64_t batch) const {
  int64_t a = 0;
  int64_t b = 0;
  int64_t d = 0;
  for (const BatchAxis& axis : axes) {
    const int64_t index = batch % axis.size;
    batch /= axis.size;
    a += index * axis.a;
    b += index * axis.b;
    d += index * axis.d;
  }
  return {.a = static_cast<const std::byte*>(first.a) + a * bits(problem.a.element) / 8,
          .b = static_cast<const std::byte*>(first.b) + b * bits(problem.b.element) / 8,
          .d = static_cast<std::byte*>(first.d) + d * bits(problem.d.element) / 8,
          .workspace = first.workspace};
}

}  // namespace warploom::python

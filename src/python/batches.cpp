#include "batches.hpp"

#include <algorithm>
#include <utility>

#include "support/fail.hpp"

namespace warploom::python {

Batches::Batches(const Call& call) : call_(call) {
  if (call.inputs.size() > most_epilogue_inputs || call.outputs.size() > most_epilogue_outputs) {
    fail<LimitError>("an epilogue reads at most {} arrays and has at most {} more outputs, got {} and {}",
                     most_epilogue_inputs, most_epilogue_outputs, call.inputs.size(), call.outputs.size());
  }
  const Geometry& geometry = call.geometry;
  rows_.size = geometry.a().rows.size;
  columns_.size = geometry.b().columns.size;
  for (const int64_t size : geometry.batch()) loop_.push_back({size});

  add(geometry.a(), geometry.a().rows, {});
  add(geometry.b(), {}, geometry.b().columns);
  const auto add_attached = [&](const Attached& array) {
    const Matrices matrices = geometry.matrices(array, array.extent);
    add(matrices, matrices.rows, matrices.columns);
  };
  add_attached(*call.d);
  for (const Attached& input : call.inputs) add_attached(input);
  for (const std::optional<Attached>& output : call.outputs) add_attached(*output);

  merge_neighbours();
  // An epilogue may reduce over rows, or reduce or pair the columns. Those then have to stay as they are.
  const bool rows_are_alike = !call.recipe || !call.recipe->reduces_rows;
  if (rows_are_alike) fold_into(rows_, b);
  if (!call.recipe) fold_into(columns_, a);
  // Only where the rows of a and d stay contiguous, as the fast kernels need.
  if (rows_are_alike && geometry.a().columns.stride == 1 && columns_.strides[d] == 1) take_longest_as_rows();
  take_longest_as_batch();
  describe_problem();
}

void Batches::add(const Matrices& matrices, Axis along_rows, Axis along_columns) {
  views_[arrays_] = matrices.view;
  rows_.strides[arrays_] = along_rows.stride;
  columns_.strides[arrays_] = along_columns.stride;
  for (size_t axis = 0; axis < loop_.size(); ++axis)
    loop_[axis].strides[arrays_] = matrices.batch(axis, loop_.size()).stride;
  ++arrays_;
}

/// Whether `outer` steps on from where `inner` ends, so that the two are one longer axis.
bool Batches::continues(const Dimension& inner, const Dimension& outer) const {
  for (size_t array = 0; array < arrays_; ++array) {
    if (outer.strides[array] != inner.strides[array] * inner.size) return false;
  }
  return true;
}

void Batches::merge_neighbours() {
  for (size_t axis = loop_.size(); axis-- > 0;) {
    const bool is_continued = axis + 1 < loop_.size() && continues(loop_[axis + 1], loop_[axis]);
    if (is_continued) loop_[axis + 1].size *= loop_[axis].size;
    if (is_continued || loop_[axis].size == 1) loop_.erase(&loop_[axis]);
  }
}

/// Merges into `matrix` the batch axes that continue it, along which the `shared` factor stands still.
void Batches::fold_into(Dimension& matrix, Role shared) {
  for (size_t axis = loop_.size(); axis-- > 0;) {
    Dimension& batch = loop_[axis];
    if (batch.strides[shared] != 0) continue;
    if (matrix.size == 1) {
      matrix = batch;
    } else if (continues(matrix, batch)) {
      matrix.size *= batch.size;
    } else {
      continue;
    }
    loop_.erase(&batch);
  }
}

/// Rows and a batch axis that shares b are alike, and a kernel is best off with many rows.
void Batches::take_longest_as_rows() {
  for (Dimension& batch : loop_) {
    if (batch.strides[b] == 0 && batch.size > rows_.size) std::swap(batch, rows_);
  }
}

void Batches::take_longest_as_batch() {
  if (loop_.empty()) {
    batch_ = {.size = 1};
    return;
  }
  Dimension* longest = std::ranges::max_element(loop_, {}, &Dimension::size);
  batch_ = *longest;
  loop_.erase(longest);
}

/// What holds at every step of the loop.
int Batches::alignment(size_t array) const {
  const View& view = *views_[array];
  int least = alignment_of(view.data);
  for (const Dimension& axis : loop_)
    least = std::min(least, alignment_of(view.data + axis.strides[array] * view.item_bytes()));
  return least;
}

ArrayFormat Batches::array_format(size_t array, const Attached& attached, bool is_output) const {
  const Extent& extent = attached.extent;
  ArrayFormat format{.name = std::string(attached.name),
                     .element = attached.element(),
                     .shape = {batch_.size, extent.keeps_rows ? rows_.size : 1,
                               extent.keeps_columns ? columns_.size / (extent.is_paired ? 2 : 1) : 1},
                     .strides = {batch_.strides[array], rows_.strides[array], columns_.strides[array]},
                     .alignment = alignment(array)};
  for (size_t axis = 0; axis < format.shape.size() && !is_output; ++axis) {
    if (format.strides[axis] == 0 && format.shape[axis] > 1) format.shape[axis] = 1;
  }
  return format;
}

void Batches::describe_problem() {
  const auto format = [this](Role array, int64_t row_stride, int64_t column_stride) {
    return MatrixFormat{views_[array]->element(), row_stride, column_stride, alignment(array),
                        batch_.strides[array]};
  };
  const Axis a_inner = call_.geometry.a().columns;
  problem_.m = rows_.size;
  problem_.n = columns_.size;
  problem_.k = a_inner.size;
  problem_.batch = batch_.size;
  problem_.a = format(a, rows_.strides[a], a_inner.stride);
  problem_.b = format(b, call_.geometry.b().rows.stride, columns_.strides[b]);
  problem_.d = format(d, rows_.strides[d], columns_.strides[d]);
  if (!call_.recipe) return;

  problem_.epilogue = call_.recipe->epilogue;
  size_t array = first_input;
  for (const Attached& input : call_.inputs) problem_.inputs.push_back(array_format(array++, input, false));
  for (const auto& output : call_.outputs) problem_.outputs.push_back(array_format(array++, *output, true));
  for (const auto& [name, value] : call_.scalars) problem_.scalars.emplace_back(name);
}

int64_t Batches::launches() const {
  int64_t product = 1;
  for (const Dimension& axis : loop_) product *= axis.size;
  return product;
}

Operands Batches::operands(int64_t launch) const {
  const auto address = [this, launch](size_t array) {
    int64_t items = 0;
    int64_t rest = launch;
    for (const Dimension& axis : loop_) {
      items += rest % axis.size * axis.strides[array];
      rest /= axis.size;
    }
    return views_[array]->data + items * views_[array]->item_bytes();
  };
  Operands operands{.a = address(a), .b = address(b), .d = address(d)};
  const size_t first_output = first_input + call_.inputs.size();
  for (size_t array = first_input; array < first_output; ++array) operands.inputs.push_back(address(array));
  for (size_t array = first_output; array < arrays_; ++array) operands.outputs.push_back(address(array));
  for (const auto& [name, value] : call_.scalars) operands.scalars.push_back(value);
  return operands;
}

}  // namespace warploom::python

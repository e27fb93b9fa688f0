#include "kernels/parts/global_matrix.hpp"

#include "formats/element.hpp"
#include "support/integers.hpp"

namespace warploom::kernels {

using ir::Scalar;
using ir::Value;

void StridedMatrix::add_arguments(NamedArguments& arguments, const std::string& name,
                                  const BufferMatrix& matrix) {
  const MatrixFormat& format = matrix.format;
  const auto step = [&](int64_t count, int64_t stride) {
    return count > 1 ? stride * bytes(format.element) : 0;
  };
  arguments.add(name + "_base", matrix.address);
  arguments.add_count(name + "_rows", matrix.rows);
  arguments.add_count(name + "_columns", matrix.columns);
  arguments.add(name + "_row_bytes", step(matrix.rows, format.row_stride));
  arguments.add(name + "_column_bytes", step(matrix.columns, format.column_stride));
  arguments.add(name + "_batch_bytes", step(matrix.batch, format.batch_stride));
}

StridedMatrix::StridedMatrix(const Parameters& parameters, const std::string& name)
    : base_(parameters[name + "_base"]),
      rows_(parameters[name + "_rows"]),
      columns_(parameters[name + "_columns"]),
      row_bytes_(parameters[name + "_row_bytes"]),
      column_bytes_(parameters[name + "_column_bytes"]),
      batch_bytes_(parameters[name + "_batch_bytes"]) {}

void StridedMatrix::assume_contiguous_rows(Element element) {
  column_bytes_ = base_.builder().constant(Scalar::i64, bytes(element));
}

Value StridedMatrix::address(Place place, Coordinate offset) const {
  const Value start = base_ + place.batch.to(Scalar::i64) * batch_bytes_ +
                      place.position.row.to(Scalar::i64) * row_bytes_ +
                      place.position.column.to(Scalar::i64) * column_bytes_;
  return start + row_bytes_ * offset.row + column_bytes_ * offset.column;
}

ir::Position StridedMatrix::remaining(ir::Position position) const {
  return {(rows_ - position.row).as(Scalar::i32), (columns_ - position.column).as(Scalar::i32)};
}

Value StridedMatrix::contains(ir::Position position, Coordinate offset) const {
  ir::Builder& b = base_.builder();
  const ir::Position left = remaining(position);
  return (b.constant(Scalar::i32, offset.row) < left.row) &
         (b.constant(Scalar::i32, offset.column) < left.column);
}

Value StridedMatrix::load(Place place, Coordinate offset, const ir::Type& type) const {
  const Value inside = contains(place.position, offset);
  return load_if(inside, address(place, offset), type);
}

void StridedMatrix::store(Place place, Coordinate offset, Value value) const {
  const Value target = address(place, offset);
  base_.builder().when(contains(place.position, offset), [&] { ir::store(target, value); });
}

Layout coalesced_layout(const ir::Tile& tile, int threads, int run) {
  Layout layout;
  const auto add = [&](Coordinate basis) {
    (1 << layout.outer.size() < threads ? layout.outer : layout.inner).push_back(basis);
  };
  for (int along = run; along < tile.line_length(); along *= 2) add({0, along});
  for (int line = 1; line < tile.lines(); line *= 2) add({line, 0});
  return tile.column_major ? transposed(std::move(layout)) : layout;
}

void MappedMatrix::add_arguments(NamedArguments& arguments, const std::string& name,
                                 const BufferMatrix& matrix, const ir::Tile& tile, int shares,
                                 int l2_promotion_bytes) {
  const BufferMatrix lines = tile.column_major ? matrix.transposed() : matrix;
  const int64_t size = bytes(tile.element);
  // The stride of a dimension of one is never used, but must be valid all the same.
  const auto step = [&](int64_t count, int64_t stride) {
    return static_cast<uint64_t>(count > 1 ? stride * size : round_up(lines.columns * size, 16));
  };
  TensorMap map{
      .element = tile.element,
      .dims = {static_cast<uint64_t>(lines.columns), static_cast<uint64_t>(lines.rows),
               static_cast<uint64_t>(lines.batch)},
      .strides = {step(lines.rows, lines.format.row_stride), step(lines.batch, lines.format.batch_stride)},
      .box = {static_cast<uint32_t>(tile.panel_width()), static_cast<uint32_t>(tile.lines() / shares), 1},
      .swizzle_bytes = tile.swizzle_bytes() > 16 ? tile.swizzle_bytes() : 0,
      .l2_promotion_bytes = l2_promotion_bytes};
  arguments.add(name, TensorMapArgument{matrix.address, std::move(map)});
  arguments.add_count(name + "_last", lines.batch - 1);
}

MappedMatrix::MappedMatrix(const Parameters& parameters, const std::string& name, ir::Tile tile, int shares)
    : map_(parameters[name]),
      last_batch_(parameters[name + "_last"]),
      tile_(std::move(tile)),
      shares_(shares) {}

void MappedMatrix::for_each_box(Place origin, ir::Input share,
                                const std::function<void(Value position, Value bytes)>& copy) const {
  ir::Builder& b = map_.builder();
  auto [line, along] = origin.position;
  if (tile_.column_major) std::swap(line, along);
  const Value batch = min(origin.batch, last_batch_);  // A broadcast operand has just one matrix.
  const Value first_line = b.u32(share) * (tile_.lines() / shares_);
  for (int panel = 0; panel < tile_.panels(); ++panel) {
    copy(b.array({along + panel * tile_.panel_width(), line + first_line, batch}),
         first_line * tile_.swizzle_bytes() + panel * tile_.panel_stride);
  }
}

}  // namespace warploom::kernels

#include "kernels/parts/global_matrix.hpp"

#include "formats/element.hpp"
#include "support/integers.hpp"

namespace warploom::kernels {

using ir::Value;

bool has_aligned_lines(const BufferMatrix& view, bool column_major) {
  if (column_major) return has_aligned_lines(view.transposed(), false);
  const MatrixFormat& format = view.format;
  if (format.alignment < 16 || (view.columns > 1 && format.column_stride != 1)) return false;
  constexpr int64_t tma_stride_limit = int64_t{1} << 40;
  const int64_t size = bytes(format.element);
  return view.rows <= 1 ||
         (format.row_stride >= view.columns && format.row_stride < tma_stride_limit / size &&
          format.row_stride * size % 16 == 0);
}

void StridedMatrix::add_arguments(NamedArguments& arguments, const std::string& name,
                                  const BufferMatrix& view) {
  const int64_t size = bytes(view.format.element);
  arguments.add(name + "_base", view.address);
  arguments.add_count(name + "_rows", view.rows);
  arguments.add_count(name + "_columns", view.columns);
  arguments.add(name + "_row_bytes", view.rows > 1 ? view.format.row_stride * size : 0);
  arguments.add(name + "_column_bytes", view.columns > 1 ? view.format.column_stride * size : 0);
}

StridedMatrix::StridedMatrix(const Parameters& parameters, const std::string& name)
    : base_(parameters[name + "_base"]),
      rows_(parameters[name + "_rows"]),
      columns_(parameters[name + "_columns"]),
      row_bytes_(parameters[name + "_row_bytes"]),
      column_bytes_(parameters[name + "_column_bytes"]) {}

Value StridedMatrix::address(ir::Position position) const {
  return base_ + position.row.to(ir::Scalar::i64) * row_bytes_ +
         position.column.to(ir::Scalar::i64) * column_bytes_;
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

void MappedMatrix::add_arguments(NamedArguments& arguments, const std::string& name, const BufferMatrix& view,
                                 const ir::Tile& tile, int shares, int l2_promotion_bytes) {
  const BufferMatrix lines = tile.column_major ? view.transposed() : view;
  const int64_t size = bytes(tile.element);
  // The stride of a single line is never used, but must be valid all the same.
  const int64_t stride = lines.rows > 1 ? lines.format.row_stride * size : round_up(lines.columns * size, 16);
  TensorMap map{
      .element = tile.element,
      .dims = {static_cast<uint64_t>(lines.columns), static_cast<uint64_t>(lines.rows)},
      .strides = {static_cast<uint64_t>(stride)},
      .box = {static_cast<uint32_t>(tile.panel_width()), static_cast<uint32_t>(tile.lines() / shares)},
      .swizzle_bytes = tile.swizzle_bytes() > 16 ? tile.swizzle_bytes() : 0,
      .l2_promotion_bytes = l2_promotion_bytes};
  arguments.add(name, TensorMapArgument{view.address, std::move(map)});
}

void MappedMatrix::for_each_box(ir::Position origin, ir::Input share,
                                const std::function<void(Value position, Value bytes)>& copy) const {
  ir::Builder& b = map_.builder();
  if (tile_.column_major) std::swap(origin.row, origin.column);
  const Value first_line = b.u32(share) * (tile_.lines() / shares_);
  for (int panel = 0; panel < tile_.panels(); ++panel) {
    copy(b.array({origin.column + panel * tile_.panel_width(), origin.row + first_line}),
         first_line * tile_.swizzle_bytes() + panel * tile_.panel_stride);
  }
}

}  // namespace warploom::kernels

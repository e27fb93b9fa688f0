#include "kernels/parts/reducer.hpp"

#include <algorithm>
#include <map>

#include "ir/hardware.hpp"
#include "kernels/parts/expression.hpp"
#include "support/integers.hpp"

namespace warploom::kernels {

using ir::Value;

namespace {

constexpr int warp_rows = 16;

}  // namespace

int64_t Reducer::parts(const MatmulConfig& config, bool keeps_rows, int64_t extent) {
  return keeps_rows ? ceil_div(extent, config.band_width()) * chunks_per_band(config)
                    : ceil_div(extent, warp_rows);
}

void Reducer::add_arguments(NamedArguments& arguments, size_t output, const EpilogueJob& job) {
  StridedMatrix::add_arguments(arguments, output_name(output), job.outputs[output].matrix);
  arguments.add_count(output_name(output) + "_extent",
                      job.outputs[output].keeps_rows ? job.columns : job.rows);
}

Reducer::Reducer(const Parameters& parameters, const MatmulConfig& config, const Accumulator& accumulator,
                 size_t output)
    : parameters_(parameters), config_(config), accumulator_(accumulator), output_(output) {}

void Reducer::reduce(const Chunk& chunk, Place tile, const std::vector<Value>& values) const {
  ir::Builder& b = parameters_.builder();
  const OutputConfig& output = config_.epilogue->outputs[output_];
  // From here on, the rows are what is reduced, and the columns what is kept.
  const auto oriented = [&](auto position) {
    return output.keeps_rows ? decltype(position){position.column, position.row} : position;
  };
  const Layout layout = output.keeps_rows ? transposed(accumulator_.layout()) : accumulator_.layout();
  const ir::Position own =
      oriented(tile.position + accumulator_.origin(chunk)) + locate(layout, b.special(ir::Special::thread));

  const Value rows_left = (parameters_[output_name(output_) + "_extent"] - own.row).as(ir::Scalar::i32);
  std::map<int, Value> totals;
  for (int element = 0; element < std::ssize(values); ++element) {
    const Coordinate offset = layout(0, element);
    const Value value = select(b.constant(ir::Scalar::i32, offset.row) < rows_left, values[element],
                               b.f32(identity_of(output.reduction)));
    const auto [total, is_first] = totals.try_emplace(offset.column, value);
    if (!is_first) total->second = combine(output.reduction, total->second, value);
  }
  int sharing_lanes = 0;
  for (int lanes = 1; lanes < warp_size; lanes *= 2) {
    if (layout(lanes, 0).row == 0) continue;
    sharing_lanes |= lanes;
    for (auto& [column, total] : totals) total = combine(output.reduction, total, shuffle_xor(total, lanes));
  }

  const std::vector<Chunk> chunks = chunks_of(config_);
  const int64_t in_band =
      std::ranges::find(chunks, chunk.first_column, &Chunk::first_column) - chunks.begin();
  const Value band = (tile.position.column + accumulator_.origin().column) / config_.band_width();
  const Value part = output.keeps_rows ? band * chunks_per_band(config_) + in_band : own.row / warp_rows;
  StridedMatrix partials(parameters_, output_name(output_));
  partials.assume_contiguous_rows(Element::f32);
  b.when((b.special(ir::Special::lane) & sharing_lanes) == 0, [&] {
    for (const auto& [column, total] : totals)
      partials.store({tile.batch, {part, own.column}}, {0, column}, total);
  });
}

}  // namespace warploom::kernels

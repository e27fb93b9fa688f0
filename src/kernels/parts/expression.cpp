#include "kernels/parts/expression.hpp"

#include <algorithm>
#include <limits>

#include "formats/element.hpp"
#include "ir/hardware.hpp"
#include "kernels/parts/accumulator.hpp"
#include "kernels/parts/functions.hpp"
#include "support/integers.hpp"

namespace warploom::kernels {

using ir::Value;

namespace {

std::string input_name(size_t index) { return "input" + std::to_string(index); }

std::string scalar_name(size_t index) { return "scalar" + std::to_string(index); }

}  // namespace

std::string output_name(size_t index) { return index == 0 ? "d" : "output" + std::to_string(index); }

void Expression::add_arguments(NamedArguments& arguments, const EpilogueJob& job) {
  for (size_t index = 0; index < job.inputs.size(); ++index)
    StridedMatrix::add_arguments(arguments, input_name(index), job.inputs[index]);
  for (size_t index = 0; index < job.scalars.size(); ++index)
    arguments.add(scalar_name(index), job.scalars[index]);
}

Expression::Expression(const Parameters& parameters, const EpilogueConfig& config)
    : parameters_(parameters), config_(config) {}

std::vector<Value> Expression::load_input(int index, Place place, std::span<const Coordinate> offsets) const {
  const InputConfig& input = config_.inputs[index];
  const ir::Scalar scalar = ir::scalar_of(input.element);
  const bool in_pairs = input.in_pairs && offsets.size() > 1;
  StridedMatrix matrix(parameters_, input_name(index));
  if (input.in_pairs) matrix.assume_contiguous_rows(input.element);
  const Value zero = parameters_.builder().u32(0);
  if (!input.varies_by_row) place.position.row = zero;
  if (!input.varies_by_column) place.position.column = zero;

  std::vector<Coordinate> read;
  std::vector<Value> values;
  for (Coordinate offset : offsets) {
    offset = {input.varies_by_row ? offset.row : 0, input.varies_by_column ? offset.column : 0};
    const auto earlier = static_cast<size_t>(std::ranges::find(read, offset) - read.begin());
    const size_t own = read.size();
    read.push_back(offset);
    if (values.size() > own) continue;  // The second of a pair.
    if (earlier < own) {
      values.push_back(Value(values[earlier]));
    } else if (in_pairs) {
      for (const Value value : scalars_of(matrix.load(place, offset, ir::Type::array(scalar, 2))))
        values.push_back(value);
    } else {
      values.push_back(matrix.load(place, offset, scalar));
    }
  }
  return values;
}

std::vector<std::vector<Value>> Expression::evaluate(Place place, std::span<const Coordinate> offsets,
                                                     std::span<const Value> sums) const {
  // All loads come first, so that they are in flight together.
  std::vector<std::vector<Value>> inputs(config_.inputs.size());
  for (int index = 0; index < std::ssize(inputs); ++index) inputs[index] = load_input(index, place, offsets);

  std::vector<std::vector<Value>> outputs(config_.outputs.size());
  std::vector<Value> results;
  for (size_t element = 0; element < offsets.size(); ++element) {
    results.clear();
    for (const Step& step : config_.steps) {
      switch (step.function) {
        case Function::sum: results.push_back(sums[step.x * offsets.size() + element]); break;
        case Function::input: results.push_back(inputs[step.x][element].to(ir::Scalar::f32)); break;
        case Function::scalar: results.push_back(parameters_[scalar_name(step.x)]); break;
        default: results.push_back(apply(step.function, results[step.x], results[step.y]));
      }
    }
    for (size_t index = 0; index < outputs.size(); ++index)
      outputs[index].push_back(results[config_.outputs[index].step]);
  }
  return outputs;
}

void Expression::prefetch(Place tile, int rows, int columns, int threads) const {
  ir::Builder& b = parameters_.builder();
  for (size_t index = 0; index < config_.inputs.size(); ++index) {
    const InputConfig& input = config_.inputs[index];
    if (!input.varies_by_row || !input.varies_by_column) continue;
    // A matrix that does not come in pairs is most likely column-major here, since the operands were swapped.
    const int run = 128 / bytes(input.element);
    const int runs_per_line = ceil_div(input.in_pairs ? columns : rows, run);
    const StridedMatrix matrix(parameters_, input_name(index));
    b.loop(b.special(ir::Special::thread), (input.in_pairs ? rows : columns) * runs_per_line, threads,
           [&](Value unit) {
             ir::Position in_tile{unit / runs_per_line, unit % runs_per_line * run};
             if (!input.in_pairs) std::swap(in_tile.row, in_tile.column);
             const Place place = tile + in_tile;
             b.when(matrix.contains(place.position), [&] { ir::prefetch(matrix.address(place)); });
           });
  }
}

Value combine(Reduction reduction, Value x, Value y) {
  return reduction == Reduction::max ? max(x, y) : reduction == Reduction::min ? min(x, y) : x + y;
}

float identity_of(Reduction reduction) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  return reduction == Reduction::max ? -infinity : reduction == Reduction::min ? infinity : 0;
}

}  // namespace warploom::kernels

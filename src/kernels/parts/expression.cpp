#include "kernels/parts/expression.hpp"

#include <algorithm>
#include <limits>

#include "kernels/parts/accumulator.hpp"
#include "kernels/parts/functions.hpp"

namespace warploom::kernels {

using ir::Value;

namespace {

bool is_staged(const InputConfig& input, bool stages_inputs) {
  return stages_inputs && input.matrix.transfer == Transfer::tma;
}

std::string scalar_name(size_t index) { return "scalar" + std::to_string(index); }

/// The distinct elements of an input that some offsets read, and which of them each offset reads.
struct Reads {
  std::vector<Coordinate> distinct;
  std::vector<int> of_offset;
  bool in_pairs;

  Reads(const InputConfig& input, std::span<const Coordinate> offsets)
      : in_pairs(input.in_pairs && offsets.size() > 1) {
    for (const Coordinate offset : offsets) {
      const Coordinate read{input.varies_by_row ? offset.row : 0, input.varies_by_column ? offset.column : 0};
      of_offset.push_back(static_cast<int>(std::ranges::find(distinct, read) - distinct.begin()));
      if (of_offset.back() == std::ssize(distinct)) distinct.push_back(read);
    }
  }
};

/// Pairs of 16-bit elements stay in one register until they are used.
bool is_packed(const InputConfig& input, const Reads& reads) {
  return reads.in_pairs && bits(input.matrix.element) == 16;
}

}  // namespace

std::string input_name(size_t index) { return "input" + std::to_string(index); }

std::string output_name(size_t index) { return index == 0 ? "d" : "output" + std::to_string(index); }

void Expression::add_arguments(NamedArguments& arguments, const EpilogueConfig& config,
                               const EpilogueJob& job, bool stages_inputs) {
  for (size_t index = 0; index < job.inputs.size(); ++index) {
    if (!is_staged(config.inputs[index], stages_inputs))
      StridedMatrix::add_arguments(arguments, input_name(index), job.inputs[index]);
  }
  for (size_t index = 0; index < job.scalars.size(); ++index)
    arguments.add(scalar_name(index), job.scalars[index]);
}

Expression::Expression(const Parameters& parameters, const EpilogueConfig& config, bool stages_inputs)
    : parameters_(parameters), config_(config), stages_inputs_(stages_inputs) {}

Expression::Inputs Expression::load(Place place, std::span<const Coordinate> offsets) const {
  ir::Builder& b = parameters_.builder();
  Inputs inputs;
  for (const InputConfig& input : config_.inputs) {
    if (is_staged(input, stages_inputs_)) {
      inputs.push_back(b.array({b.u32(0)}));
      continue;
    }
    const Reads reads(input, offsets);
    StridedMatrix matrix(parameters_, input_name(inputs.size()));
    if (input.in_pairs) matrix.assume_contiguous_rows(input.matrix.element);
    const Place start{place.batch,
                      {input.varies_by_row ? place.position.row : b.u32(0),
                       input.varies_by_column ? place.position.column : b.u32(0)}};
    const int run = reads.in_pairs ? 2 : 1;
    const ir::Type type = is_packed(input, reads) ? ir::Type::array(ir::Scalar::u32, 1)
                                                  : ir::Type::array(ir::scalar_of(input.matrix.element), run);
    std::vector<Value> registers;
    for (size_t index = 0; index < reads.distinct.size(); index += run) {
      for (const Value value : scalars_of(matrix.load(start, reads.distinct[index], type)))
        registers.push_back(value);
    }
    inputs.push_back(b.array(registers));
  }
  return inputs;
}

std::vector<std::vector<Value>> Expression::evaluate(const Inputs& inputs,
                                                     std::span<const Coordinate> offsets,
                                                     std::span<const Value> sums) const {
  std::vector<Reads> reads;
  reads.reserve(config_.inputs.size());
  for (const InputConfig& input : config_.inputs) reads.emplace_back(input, offsets);
  const auto input_at = [&](int index, size_t element) {
    const InputConfig& input = config_.inputs[index];
    const int read = reads[index].of_offset[element];
    return is_staged(input, stages_inputs_) || is_packed(input, reads[index])
               ? unpack(input.matrix.element, inputs[index][read / 2], read % 2)
               : inputs[index][read].to(ir::Scalar::f32);
  };

  std::vector<std::vector<Value>> outputs(config_.outputs.size());
  std::vector<Value> results;
  for (size_t element = 0; element < offsets.size(); ++element) {
    results.clear();
    for (const Step& step : config_.steps) {
      switch (step.function) {
        case Function::sum: results.push_back(sums[step.x * offsets.size() + element]); break;
        case Function::input: results.push_back(input_at(step.x, element)); break;
        case Function::scalar: results.push_back(parameters_[scalar_name(step.x)]); break;
        default: results.push_back(apply(step.function, results[step.x], results[step.y]));
      }
    }
    for (size_t index = 0; index < outputs.size(); ++index)
      outputs[index].push_back(results[config_.outputs[index].step]);
  }
  return outputs;
}

Value combine(Reduction reduction, Value x, Value y) {
  return reduction == Reduction::max ? max(x, y) : reduction == Reduction::min ? min(x, y) : x + y;
}

float identity_of(Reduction reduction) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  return reduction == Reduction::max ? -infinity : reduction == Reduction::min ? infinity : 0;
}

}  // namespace warploom::kernels

#include "kernels/parts/epilogue.hpp"

#include <algorithm>

#include "kernels/parts/reducer.hpp"

namespace warploom::kernels {

using ir::Scalar;
using ir::Value;

namespace {

bool is_written(const OutputConfig& output) { return output.reduction == Reduction::none; }

int registers_of(const OutputConfig& output, int elements) {
  return is_written(output) ? elements * bits(output.matrix.element) / 32 : 0;
}

/// The registers in which that many of a thread's elements wait.
int held_registers(const MatmulConfig& config, int elements) {
  if (config.cover != Cover::deferral) return 0;
  int count = 0;
  for (const OutputConfig& output : config.epilogue->outputs) count += registers_of(output, elements);
  return count;
}

}  // namespace

void Epilogue::add_arguments(NamedArguments& arguments, const MatmulConfig& config, const EpilogueJob& job,
                             int pace) {
  for (size_t output = 0; output < job.outputs.size(); ++output) {
    if (is_written(config.epilogue->outputs[output])) {
      Writer::add_arguments(arguments, config, output, job.outputs[output].matrix);
    } else {
      Reducer::add_arguments(arguments, output, job);
    }
  }
  Expression::add_arguments(arguments, *config.epilogue, job, config.stages_inputs);
  StagedInputs::add_arguments(arguments, config, job);
  if (config.cover == Cover::deferral) arguments.add_count("pace", pace);
}

int Epilogue::registers(const MatmulConfig& config) {
  const EpilogueConfig& epilogue = *config.epilogue;
  int count = held_registers(config, config.bands() * config.band_width() / 2);
  if (!Writer::is_asynchronous(epilogue) || config.cluster.k > 1) count += 24;
  if (epilogue.is_plain()) return count;
  const int elements = widest_chunk(config) / 2;
  for (const InputConfig& input : epilogue.inputs) {
    const int loaded = (input.varies_by_column ? elements / 2 : 1) * (input.varies_by_row ? 2 : 1);
    const bool is_staged = config.stages_inputs && input.matrix.transfer == Transfer::tma;
    count +=
        is_staged ? loaded / 2 : 2 + (input.in_pairs ? loaded * bits(input.matrix.element) / 32 : loaded) * 2;
  }
  for (const InputConfig& input : epilogue.inputs) {
    // The assembler computes the addresses of elements that are loaded one by one well ahead of their loads.
    if (input.varies_by_row && input.varies_by_column && !input.in_pairs && !config.stages_inputs)
      count += elements;
  }
  // Each output after the first holds a chunk of results, and a reduction has addresses of its own.
  for (const OutputConfig& output : epilogue.outputs) count += is_written(output) ? 4 : 16;
  return count + (config.teams() > 1 ? 20 : 12) + (static_cast<int>(epilogue.outputs.size()) - 1) * elements;
}

Epilogue::Epilogue(const Parameters& parameters, const MatmulConfig& config, const Scheduler& scheduler,
                   const Accumulator& accumulator)
    : parameters_(parameters),
      builder_(parameters.builder()),
      config_(config),
      scheduler_(scheduler),
      accumulator_(accumulator),
      expression_(parameters, *config.epilogue, config.stages_inputs),
      writer_(parameters, config, accumulator),
      chunks_(chunks_of(config)) {
  const Value zero = builder_.u32(0);
  // These loads give the locals their types, and are then dropped as dead code.
  for (const Value input : load_inputs(0, {zero, {zero, zero}})) {
    const ir::Type type = input.type();
    first_inputs_.push_back(
        builder_.variable(builder_.array(std::vector(type.length, builder_.constant(type.scalar, 0)))));
  }
  if (config.cover != Cover::deferral) return;
  for (const Chunk& chunk : chunks_) {
    held_chunks_.push_back(
        builder_.variable(builder_.array(std::vector(held_registers(config, chunk.elements()), zero))));
  }
  held_tile_ = {builder_.variable(zero), {builder_.variable(zero), builder_.variable(zero)}};
  steps_with_work_ = builder_.variable(zero);
}

std::vector<Coordinate> Epilogue::offsets_of(const Chunk& chunk) const {
  std::vector<Coordinate> offsets(chunk.elements());
  for (int element = 0; element < chunk.elements(); ++element)
    offsets[element] = accumulator_.layout()(0, element);
  return offsets;
}

Epilogue::Inputs Epilogue::load_inputs(int index, Place tile) const {
  if (index == std::ssize(chunks_) || config_.epilogue->inputs.empty()) return {};
  const ir::Position own = locate(accumulator_.layout(), builder_.special(ir::Special::thread));
  return expression_.load(tile + accumulator_.origin(chunks_[index]) + own, offsets_of(chunks_[index]));
}

Epilogue::Inputs Epilogue::first_inputs() const {
  Inputs inputs = first_inputs_;
  for (Value& input : inputs) input = load(input);
  return inputs;
}

std::vector<Value> Epilogue::evaluate(int chunk_index, Place tile, const Inputs& inputs,
                                      const std::vector<Value>& sums) const {
  const Chunk& chunk = chunks_[chunk_index];
  const std::vector<std::vector<Value>> results = expression_.evaluate(inputs, offsets_of(chunk), sums);
  std::vector<Value> registers;
  for (size_t index = 0; index < results.size(); ++index) {
    const OutputConfig& output = config_.epilogue->outputs[index];
    const std::vector<Value>& values = results[index];
    if (!is_written(output)) {
      Reducer(parameters_, config_, accumulator_, index).reduce(chunk, tile, values);
    } else if (output.matrix.element == Element::f32) {
      for (const Value value : values) registers.push_back(value.as(Scalar::u32));
    } else {
      for (size_t first = 0; first < values.size(); first += 2)
        registers.push_back(pack(output.matrix.element, values[first], values[first + 1]));
    }
  }
  return registers;
}

void Epilogue::write(int chunk_index, Place tile, std::span<const Value> registers, int chunks_before) const {
  const Chunk& chunk = chunks_[chunk_index];
  const std::vector<OutputConfig>& outputs = config_.epilogue->outputs;
  int sequence = chunks_before * static_cast<int>(std::ranges::count_if(outputs, is_written));
  for (size_t index = 0; index < outputs.size(); ++index) {
    const int count = registers_of(outputs[index], chunk.elements());
    if (count > 0)
      writer_.write(index, chunk, tile, {registers.begin(), registers.begin() + count}, sequence++);
    registers = registers.subspan(count);
  }
}

void Epilogue::begin_tile(Value tile) const {
  if (first_inputs_.empty()) return;
  const Inputs inputs = load_inputs(0, scheduler_.work(tile).output);
  for (size_t index = 0; index < inputs.size(); ++index) store(first_inputs_[index], inputs[index]);
}

void Epilogue::take(Value tile, const ClusterSum& cluster) const {
  const Place place = scheduler_.work(tile).output;
  cluster.reduce(accumulator_, [&](int index, const std::vector<Value>& totals) {
    write(index, place,
          evaluate(index, place, index == 0 ? first_inputs() : load_inputs(index, place), totals), 0);
  });
}

void Epilogue::take(Value tile, const StagedInputs::Ring& ring) const {
  StagedInputs staged(parameters_, config_);
  const Place place = scheduler_.work(tile).output;
  Inputs next = first_inputs();
  for (int index = 0; index < std::ssize(chunks_); ++index) {
    Inputs inputs = next;
    staged.read(index, accumulator_, ring, inputs);
    next = load_inputs(index + 1, place);
    const std::vector<Value> registers = evaluate(index, place, inputs, accumulator_.sums(chunks_[index]));
    if (config_.cover == Cover::deferral) {
      store(held_chunks_[index], builder_.array(registers));
    } else {
      write(index, place, registers, index);
    }
  }
  if (config_.cover != Cover::deferral) return;
  store(held_tile_.batch, place.batch);
  store(held_tile_.position.row, place.position.row);
  store(held_tile_.position.column, place.position.column);
  store(steps_with_work_, parameters_["pace"] * (std::ssize(chunks_) * config_.groups.count()) / 4 + 1);
}

void Epilogue::overlap(Value step) const {
  const Value last_step = scheduler_.steps() - 1;
  if (config_.cover != Cover::deferral) return;
  // The groups take turns, so that the tensor cores have the other's instructions meanwhile.
  builder_.when(step < load(steps_with_work_), [&] {
    for (int index = 0; index < std::ssize(chunks_); ++index) {
      const Value turn = accumulator_.group() + (index * config_.groups.count() + 1);
      builder_.when(step == min(turn * parameters_["pace"] / 4, last_step), [&] { write_held(index); });
    }
  });
}

void Epilogue::finish() const {
  // Every block has a tile, so one is held.
  for (int index = 0; index < std::ssize(held_chunks_); ++index) write_held(index);
  writer_.finish();
}

void Epilogue::write_held(int index) const {
  const Place tile{load(held_tile_.batch), {load(held_tile_.position.row), load(held_tile_.position.column)}};
  write(index, tile, scalars_of(load(held_chunks_[index])), index);
}

}  // namespace warploom::kernels

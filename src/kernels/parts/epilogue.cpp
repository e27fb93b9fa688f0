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
  if (config.deferral == Deferral::none) return 0;
  if (config.deferral == Deferral::sums) return elements * config.epilogue->halves;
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
  Expression::add_arguments(arguments, job);
  if (config.deferral != Deferral::none) arguments.add_count("pace", pace);
}

int Epilogue::registers(const MatmulConfig& config) {
  const EpilogueConfig& epilogue = *config.epilogue;
  int count = held_registers(config, config.bands() * config.band_width() / 2);
  if (!Writer::is_asynchronous(epilogue) || config.cluster.k > 1) count += 24;
  if (epilogue.is_plain()) return count;
  const int elements = widest_chunk(config) / 2;
  for (const InputConfig& input : epilogue.inputs) {
    const int loaded = (input.varies_by_column ? elements / 2 : 1) * (input.varies_by_row ? 2 : 1);
    count += 2 + (input.in_pairs ? loaded * bits(input.element) / 32 : loaded);
  }
  return count + 8 + (static_cast<int>(epilogue.outputs.size()) - 1) * elements;
}

Epilogue::Epilogue(const Parameters& parameters, const MatmulConfig& config, const Scheduler& scheduler,
                   const Accumulator& accumulator)
    : parameters_(parameters),
      builder_(parameters.builder()),
      config_(config),
      scheduler_(scheduler),
      accumulator_(accumulator),
      expression_(parameters, *config.epilogue),
      writer_(parameters, config, accumulator),
      chunks_(chunks_of(config)) {
  if (config.deferral == Deferral::none) return;
  const Value zero = builder_.u32(0);
  for (const Chunk& chunk : chunks_) {
    held_chunks_.push_back(
        builder_.variable(builder_.array(std::vector(held_registers(config, chunk.elements()), zero))));
  }
  held_tile_ = {builder_.variable(zero), {builder_.variable(zero), builder_.variable(zero)}};
  steps_with_work_ = builder_.variable(zero);
}

std::vector<Value> Epilogue::evaluate(const Chunk& chunk, Place tile, const std::vector<Value>& sums) const {
  const Layout& layout = accumulator_.layout();
  std::vector<Coordinate> offsets(chunk.elements());
  for (int element = 0; element < chunk.elements(); ++element) offsets[element] = layout(0, element);
  const Place own = tile + accumulator_.origin(chunk) + locate(layout, builder_.special(ir::Special::thread));
  const std::vector<std::vector<Value>> results = expression_.evaluate(own, offsets, sums);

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

void Epilogue::write(const Chunk& chunk, Place tile, std::span<const Value> registers,
                     int chunks_before) const {
  const std::vector<OutputConfig>& outputs = config_.epilogue->outputs;
  int sequence = chunks_before * static_cast<int>(std::ranges::count_if(outputs, is_written));
  for (size_t index = 0; index < outputs.size(); ++index) {
    const int count = registers_of(outputs[index], chunk.elements());
    if (count > 0)
      writer_.write(index, chunk, tile, {registers.begin(), registers.begin() + count}, sequence++);
    registers = registers.subspan(count);
  }
}

void Epilogue::take(Value tile, const ClusterSum& cluster) const {
  const Place place = scheduler_.work(tile).output;
  cluster.reduce(accumulator_, [&](const Chunk& chunk, const std::vector<Value>& totals) {
    write(chunk, place, evaluate(chunk, place, totals), 0);
  });
}

void Epilogue::take(Value tile) const {
  const Place place = scheduler_.work(tile).output;
  for (int index = 0; index < std::ssize(chunks_); ++index) {
    std::vector<Value> registers = accumulator_.sums(chunks_[index]);
    if (config_.deferral == Deferral::sums) {
      for (Value& sum : registers) sum = sum.as(Scalar::u32);
    } else {
      registers = evaluate(chunks_[index], place, registers);
    }
    if (config_.deferral == Deferral::none) {
      write(chunks_[index], place, registers, index);
    } else {
      store(held_chunks_[index], builder_.array(registers));
    }
  }
  if (config_.deferral == Deferral::none) return;
  store(held_tile_.batch, place.batch);
  store(held_tile_.position.row, place.position.row);
  store(held_tile_.position.column, place.position.column);
  store(steps_with_work_, parameters_["pace"] * (std::ssize(chunks_) * config_.groups.count()) / 4 + 1);
}

void Epilogue::overlap(Value tile, Value step) const {
  const Value last_step = scheduler_.steps() - 1;
  if (!config_.epilogue->inputs.empty()) {
    constexpr int steps_ahead = 3;
    builder_.when(step + min(last_step, steps_ahead) == last_step, [&] {
      expression_.prefetch(scheduler_.work(tile).output, config_.tile.m, config_.tile_width(),
                           config_.multiplying_threads());
    });
  }
  if (config_.deferral == Deferral::none) return;
  // The groups take turns, so that the tensor cores have the other's instructions meanwhile.
  builder_.when(step < load(steps_with_work_), [&] {
    for (int index = 0; index < std::ssize(chunks_); ++index) {
      const Value turn = accumulator_.group() + index * config_.groups.count();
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
  std::vector<Value> registers = scalars_of(load(held_chunks_[index]));
  if (config_.deferral == Deferral::sums) {
    for (Value& sum : registers) sum = sum.as(Scalar::f32);
    registers = evaluate(chunks_[index], tile, registers);
  }
  write(chunks_[index], tile, registers, index);
}

}  // namespace warploom::kernels

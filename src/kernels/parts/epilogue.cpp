#include "kernels/parts/epilogue.hpp"

namespace warploom::kernels {

using ir::Value;

Epilogue::Epilogue(const Parameters& parameters, const MatmulConfig& config, const Scheduler& scheduler,
                   const Accumulator& accumulator)
    : builder_(parameters.builder()),
      config_(config),
      scheduler_(scheduler),
      accumulator_(accumulator),
      writer_(parameters, config, accumulator),
      chunks_(chunks_of(config)) {
  if (!config.defers_store) return;
  const Value zero = builder_.u32(0);
  for (const Chunk& chunk : chunks_) {
    const int registers = chunk.sums() * bits(config.d.element) / 32;
    held_chunks_.push_back(builder_.variable(
        builder_.array(std::vector(registers, zero.as(ir::register_of(config.d.element))))));
  }
  held_origin_ = {builder_.variable(zero), builder_.variable(zero)};
  steps_with_work_ = builder_.variable(zero);
}

std::vector<Value> Epilogue::to_output(const std::vector<Value>& sums) const {
  if (config_.d.element == Element::f32) return sums;
  std::vector<Value> pairs;
  for (size_t index = 0; index < sums.size(); index += 2)
    pairs.push_back(pack(config_.d.element, sums[index], sums[index + 1]));
  return pairs;
}

void Epilogue::take(Value tile, Value scratch) const {
  const ir::Position origin = scheduler_.origin(tile);
  if (config_.cluster.k > 1) {
    return accumulator_.reduce_in_cluster(scratch, [&](const Chunk& chunk, const std::vector<Value>& totals) {
      writer_.write(chunk, to_output(totals), origin, 0);
    });
  }
  for (int index = 0; index < std::ssize(chunks_); ++index) {
    const std::vector<Value> output = to_output(accumulator_.sums(chunks_[index]));
    if (config_.defers_store) {
      store(held_chunks_[index], builder_.array(output));
    } else {
      writer_.write(chunks_[index], output, origin, index);
    }
  }
  if (!config_.defers_store) return;
  store(held_origin_.row, origin.row);
  store(held_origin_.column, origin.column);
  store(steps_with_work_, std::ssize(chunks_));
}

void Epilogue::overlap(Value step) const {
  if (!config_.defers_store) return;
  builder_.when(step < load(steps_with_work_), [&] {
    for (int index = 0; index < std::ssize(chunks_); ++index) {
      builder_.when(step == min(scheduler_.steps() - 1, index), [&] { write_held(index); });
    }
  });
}

void Epilogue::finish() const {
  // Every block has a tile, so one is held.
  for (int index = 0; index < std::ssize(held_chunks_); ++index) write_held(index);
  writer_.finish();
}

void Epilogue::write_held(int index) const {
  const Value held = load(held_chunks_[index]);
  std::vector<Value> registers(held.type().length);
  for (int element = 0; element < std::ssize(registers); ++element) registers[element] = held[element];
  writer_.write(chunks_[index], registers, {load(held_origin_.row), load(held_origin_.column)}, index);
}

}  // namespace warploom::kernels

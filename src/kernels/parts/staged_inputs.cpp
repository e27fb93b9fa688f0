#include "kernels/parts/staged_inputs.hpp"

#include <algorithm>

#include "ir/hardware.hpp"
#include "kernels/parts/expression.hpp"
#include "support/integers.hpp"

namespace warploom::kernels {

using ir::Value;

namespace {

bool is_mapped(const InputConfig& input) { return input.matrix.transfer == Transfer::tma; }

/// Of one group's chunk of one input.
int slot_bytes(const MatmulConfig& config, int columns) { return config.band_rows() * columns * 2; }

/// Of a chunk of every input for every group.
int chunk_bytes(const MatmulConfig& config, int columns) {
  return static_cast<int>(std::ranges::count_if(config.epilogue->inputs, is_mapped)) * config.groups.count() *
         slot_bytes(config, columns);
}

ir::Tile chunk_tile(const MatmulConfig& config, size_t input, int columns) {
  const MatrixConfig& matrix = config.epilogue->inputs[input].matrix;
  return ir::shared_tile(matrix.element, config.band_rows(), columns, matrix.column_major);
}

std::string map_name(size_t input, int columns) {
  return input_name(input) + "_map" + std::to_string(columns);
}

std::vector<size_t> staged_inputs(const MatmulConfig& config) {
  std::vector<size_t> staged;
  for (size_t input = 0; config.stages_inputs && input < config.epilogue->inputs.size(); ++input) {
    if (is_mapped(config.epilogue->inputs[input])) staged.push_back(input);
  }
  return staged;
}

}  // namespace

bool StagedInputs::is_possible(const MatmulConfig& config) {
  // A second team would wait for stages that the first still reads, and a cluster's sums take the ring's
  // memory.
  const int bytes = chunk_bytes(config, widest_chunk(config));
  return bytes > 0 && bytes <= config.stage_bytes() && config.teams() == 1 && config.cluster.k == 1;
}

void StagedInputs::add_arguments(NamedArguments& arguments, const MatmulConfig& config,
                                 const EpilogueJob& job) {
  for (const size_t input : staged_inputs(config)) {
    for (const int columns : chunk_widths(config)) {
      MappedMatrix::add_arguments(arguments, map_name(input, columns), job.inputs[input],
                                  chunk_tile(config, input, columns), 1, 0);
    }
  }
}

StagedInputs::StagedInputs(const Parameters& parameters, const MatmulConfig& config)
    : parameters_(parameters), config_(config), inputs_(staged_inputs(config)) {
  if (inputs_.empty()) return;
  chunks_ = chunks_of(config);
  chunks_per_round_ = config.stage_bytes() / chunk_bytes(config, widest_chunk(config));
}

int StagedInputs::rounds() const { return ceil_div(static_cast<int>(chunks_.size()), chunks_per_round_); }

int StagedInputs::bytes(int round) const {
  int total = 0;
  for (int chunk = 0; chunk < std::ssize(chunks_); ++chunk) {
    if (chunk / chunks_per_round_ == round) total += chunk_bytes(config_, chunks_[chunk].columns);
  }
  return total;
}

MappedMatrix StagedInputs::mapped(size_t input, int columns) const {
  return {parameters_, map_name(input, columns), chunk_tile(config_, input, columns), 1};
}

Value StagedInputs::slot(Value memory, int chunk, size_t staged, ir::Input group) const {
  const int before =
      static_cast<int>(chunk % chunks_per_round_ * inputs_.size() + staged) * config_.groups.count();
  const Value offset =
      (parameters_.builder().u32(group) + before) * slot_bytes(config_, widest_chunk(config_));
  return tile_at(memory, offset, chunk_tile(config_, inputs_[staged], chunks_[chunk].columns));
}

void StagedInputs::load(int round, Place tile, Value memory, Value barrier) const {
  const Value policy = cache_policy(parameters_.builder(), ir::Eviction::normal);
  for (int index = round * chunks_per_round_;
       index < std::min<int64_t>((round + 1) * chunks_per_round_, std::ssize(chunks_)); ++index) {
    const Chunk& chunk = chunks_[index];
    for (size_t staged = 0; staged < inputs_.size(); ++staged) {
      const MappedMatrix matrix = mapped(inputs_[staged], chunk.columns);
      for (int group = 0; group < config_.groups.count(); ++group) {
        const Coordinate in_tile{(group * config_.bands() + chunk.band) * config_.band_rows(),
                                 chunk.first_column};
        matrix.for_each_box(tile + in_tile, 0, [&](Value position, Value bytes) {
          tma_load(matrix.map(), position, slot(memory, index, staged, group) + bytes, barrier, 0, policy);
        });
      }
    }
  }
}

void StagedInputs::prefetch(Place tile, Value steps_left) const {
  if (inputs_.empty()) return;
  const int columns = widest_chunk(config_);
  const int down = config_.tile.m / config_.band_rows();
  const int boxes = down * ceil_div(config_.tile_width(), columns);
  parameters_.builder().when((steps_left < 2 * boxes) & (steps_left % 2 == 0), [&] {
    const Value box = steps_left / 2;
    const Place origin = tile + ir::Position{box % down * config_.band_rows(), box / down * columns};
    for (const size_t input : inputs_) {
      const MappedMatrix matrix = mapped(input, columns);
      matrix.for_each_box(origin, 0, [&](Value position, Value) { tma_prefetch(matrix.map(), position); });
    }
  });
}

void StagedInputs::read(int chunk, const Accumulator& accumulator, const Ring& ring,
                        std::vector<Value>& inputs) {
  if (inputs_.empty()) return;
  ir::Builder& b = parameters_.builder();
  if (chunk % chunks_per_round_ == 0) acquired_ = ring.acquire();
  const Layout& layout = accumulator.layout();
  const int registers = chunks_[chunk].elements() / 2;
  for (size_t staged = 0; staged < inputs_.size(); ++staged) {
    const Value tile = slot(acquired_, chunk, staged, accumulator.group());
    std::vector<Value> pairs;
    for (int first = 0; first < registers; first += 4) {
      const Value some =
          load_fragment(tile, layout, {b.u32(0), b.u32(0)}, layout(0, 2 * first), std::min(4, registers));
      for (const Value pair : scalars_of(some)) pairs.push_back(pair);
    }
    inputs[inputs_[staged]] = b.array(pairs);
  }
  if ((chunk + 1) % chunks_per_round_ == 0 || chunk + 1 == std::ssize(chunks_)) ring.release();
}

}  // namespace warploom::kernels

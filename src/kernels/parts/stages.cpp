#include "kernels/parts/stages.hpp"

#include <algorithm>

namespace warploom::kernels {

using ir::Value;
using Side = Source::Side;

Stages::Stages(const Parameters& parameters, const MatmulConfig& config)
    : config_(config), memory_(parameters.builder().shared(config.stages * config.stage_bytes(), 1024)) {
  for (const Source source : sources_of(config))
    loaders_.emplace_back(source, Loader::make(parameters, config, source));
  // A shared tile goes first, since more blocks wait for it.
  if (config.cluster.m > config.cluster.n) std::ranges::reverse(loaders_);
}

Value Stages::tile(Side side, Value stage) const {
  const int start = side == Side::a ? 0 : operand_tile(config_, Side::a).bytes();
  return tile_at(memory(stage), start, operand_tile(config_, side));
}

Place Stages::origin(Side side, const Work& work, Value step) const {
  const ir::Position tile = work.output.position;
  return {work.operand_batch,
          {side == Side::a ? tile.row : tile.column, work.first_k + step * config_.tile.k}};
}

void Stages::prepare() const {
  for (const auto& [source, loader] : loaders_) loader->prepare();
}

void Stages::prefetch(Side side, const Work& work, Value step) const {
  for (const auto& [source, loader] : loaders_) {
    if (source.side == side) loader->prefetch(origin(side, work, step));
  }
}

Value Stages::bytes(const Work& work) const {
  const Value zero = memory_.builder().u32(0);
  Value total = zero;
  for (const auto& [source, loader] : loaders_)
    total = total + loader->bytes(origin(source.side, work, zero));
  return total;
}

void Stages::load(Value stage, const Work& work, Value step, Value barrier) const {
  const int width = config_.tile_width();
  for (const auto& [source, loader] : loaders_) {
    const Value target = source.side == Side::a ? a(stage) : rows_of(b(stage), source.half * width, width);
    loader->load(target, origin(source.side, work, step), barrier);
  }
}

}  // namespace warploom::kernels

#include "kernels/parts/pipeline.hpp"

namespace warploom::kernels {

using ir::Value;

Stages::Stages(const Parameters& parameters, const MatmulConfig& config)
    : config_(config),
      memory_(parameters.builder().shared(config.stages * config.stage_bytes(), 1024)),
      a_(Loader::make(parameters, config, Side::a)),
      b_(Loader::make(parameters, config, Side::b)) {}

Value Stages::tile(Side side, Value stage) const {
  const int start = side == Side::a ? 0 : operand_tile(config_, Side::a).bytes();
  return tile_at(memory_ + stage * config_.stage_bytes(), start, operand_tile(config_, side));
}

void Stages::prepare() const {
  a_->prepare();
  b_->prepare();
}

void Stages::prefetch(ir::Position origin, Value k) const {
  a_->prefetch({origin.row, k});
  b_->prefetch({origin.column, k});
}

void Stages::load(Value stage, ir::Position origin, Value k, Value barrier) const {
  a_->load(tile(Side::a, stage), {origin.row, k}, barrier);
  b_->load(tile(Side::b, stage), {origin.column, k}, barrier);
}

}  // namespace warploom::kernels

#pragma once

#include <memory>
#include <vector>

#include "kernels/parts/loader.hpp"
#include "kernels/parts/scheduler.hpp"

namespace warploom::kernels {

/// The ring of stages in shared memory, each a tile of A and one of B, with the loaders that fill them.
class Stages {
 public:
  Stages(const Parameters& parameters, const MatmulConfig& config);

  ir::Value memory(ir::Value stage) const { return memory_ + stage * config_.stage_bytes(); }
  ir::Value a(ir::Value stage) const { return tile(Source::Side::a, stage); }
  ir::Value b(ir::Value stage) const { return tile(Source::Side::b, stage); }

  // As the loaders' functions, for one step of a block's work.
  void prepare() const;
  void prefetch(Source::Side side, const Work& work, ir::Value step) const;
  ir::Value bytes(const Work& work) const;
  void load(ir::Value stage, const Work& work, ir::Value step, ir::Value barrier = {}) const;

 private:
  ir::Value tile(Source::Side side, ir::Value stage) const;
  Place origin(Source::Side side, const Work& work, ir::Value step) const;

  const MatmulConfig& config_;
  ir::Value memory_;
  std::vector<std::pair<Source, std::unique_ptr<Loader>>> loaders_;
};

}  // namespace warploom::kernels

#pragma once

#include "kernels/parts/scheduler.hpp"
#include "kernels/parts/writer.hpp"

namespace warploom::kernels {

/// Turns a group's finished sums into output.
///
/// Writing a tile takes as long as two or three steps, in which the tensor cores would idle. Where the
/// registers allow, the epilogue therefore only rounds the sums into a second, half-sized set of registers,
/// and writes those a chunk at a time while the next tile's instructions run.
class Epilogue {
 public:
  Epilogue(const Parameters& parameters, const MatmulConfig& config, const Scheduler& scheduler,
           const Accumulator& accumulator);

  void prepare() const { writer_.prepare(); }
  /// Takes a tile's sums. `scratch` is the pipeline's shared memory.
  void take(ir::Value tile, ir::Value scratch) const;
  /// Does some of the deferred work, while a step's instructions run.
  void overlap(ir::Value step) const;
  /// Ends the block's work.
  void finish() const;

 private:
  std::vector<ir::Value> to_output(const std::vector<ir::Value>& sums) const;
  void write_held(int index) const;

  ir::Builder& builder_;
  const MatmulConfig& config_;
  const Scheduler& scheduler_;
  const Accumulator& accumulator_;
  Writer writer_;
  std::vector<Chunk> chunks_;

  // Locals, for a deferred tile.
  std::vector<ir::Value> held_chunks_;
  ir::Position held_origin_;
  ir::Value steps_with_work_;
};

}  // namespace warploom::kernels

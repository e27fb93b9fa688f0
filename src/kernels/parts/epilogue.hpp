#pragma once

#include "kernels/parts/cluster_sum.hpp"
#include "kernels/parts/expression.hpp"
#include "kernels/parts/scheduler.hpp"
#include "kernels/parts/staged_inputs.hpp"
#include "kernels/parts/writer.hpp"

namespace warploom::kernels {

/// Turns a group's finished sums into output, a chunk at a time.
///
/// Writing a tile takes as long as two or three steps, in which the tensor cores would idle. With a deferral,
/// the epilogue only rounds the tile into a second set of registers, and writes that while the next tile's
/// instructions run. A chunk's inputs are loaded while the chunk before is evaluated.
class Epilogue {
 public:
  /// `pace` is the quarters of a step between one group's turn at a deferred chunk and the next group's.
  static void add_arguments(NamedArguments& arguments, const MatmulConfig& config, const EpilogueJob& job,
                            int pace);
  /// About how many registers a thread needs for it, beside the accumulator.
  static int registers(const MatmulConfig& config);

  Epilogue(const Parameters& parameters, const MatmulConfig& config, const Scheduler& scheduler,
           const Accumulator& accumulator);

  void prepare() const { writer_.prepare(); }
  void begin_tile(ir::Value tile) const;
  /// Takes the accumulator's sums, or the cluster's totals of them.
  void take(ir::Value tile, const StagedInputs::Ring& ring = {}) const;
  void take(ir::Value tile, const ClusterSum& cluster) const;
  /// Does some of the deferred work, while that step runs.
  void overlap(ir::Value step) const;
  /// Ends the block's work.
  void finish() const;

 private:
  using Inputs = Expression::Inputs;

  std::vector<Coordinate> offsets_of(const Chunk& chunk) const;
  /// Nothing past the last chunk.
  Inputs load_inputs(int index, Place tile) const;
  Inputs first_inputs() const;
  /// Reduces the outputs that are reductions, and gives the registers of the others, one after another.
  std::vector<ir::Value> evaluate(int index, Place tile, const Inputs& inputs,
                                  const std::vector<ir::Value>& sums) const;
  void write(int index, Place tile, std::span<const ir::Value> registers, int chunks_before) const;
  void write_held(int index) const;

  const Parameters& parameters_;
  ir::Builder& builder_;
  const MatmulConfig& config_;
  const Scheduler& scheduler_;
  const Accumulator& accumulator_;
  Expression expression_;
  Writer writer_;
  std::vector<Chunk> chunks_;

  Inputs first_inputs_;  ///< Locals, which a tile's start fills for its first chunk.

  // Locals, for a deferred tile.
  std::vector<ir::Value> held_chunks_;
  Place held_tile_;
  ir::Value steps_with_work_;
};

}  // namespace warploom::kernels

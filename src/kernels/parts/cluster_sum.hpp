#pragma once

#include <functional>

#include "kernels/parts/accumulator.hpp"
#include "kernels/parts/scheduler.hpp"

namespace warploom::kernels {

/// Adds up the sums of a cluster's blocks along k, in a fixed order. The groups' chunks are dealt to the
/// blocks in turn. The other blocks store their sums of a chunk into its owner's shared memory, and the owner
/// adds them.
class ClusterSum {
 public:
  static constexpr int barriers = 2;
  /// How much of the pipeline's memory the incoming sums take.
  static int scratch_bytes(const MatmulConfig& config);

  /// `scratch` must be free for other uses once all of the block's warps have come to `reduce`.
  ClusterSum(ir::Builder& builder, const MatmulConfig& config, ir::Value scratch, ir::Value barrier_memory);

  /// By one thread, before the cluster's first barrier.
  void initialise() const;

  using Consumer = std::function<void(int chunk, const std::vector<ir::Value>& sums)>;
  /// Calls `consume` for the chunks that this block owns.
  void reduce(const Accumulator& accumulator, const Consumer& consume) const;

 private:
  /// The rank of the block that has this block's tile and that part of K.
  ir::Value rank_of(ir::Value part) const;

  ir::Builder& builder_;
  const MatmulConfig& config_;
  ClusterPlace place_;
  std::vector<Chunk> chunks_;
  ir::Value scratch_;
  ir::Value drained_;   ///< Completes when every block's scratch is free.
  ir::Value received_;  ///< Completes when all of the incoming sums have come.
};

}  // namespace warploom::kernels

#pragma once

#include "ir/tiles.hpp"
#include "kernels/job.hpp"
#include "kernels/parameters.hpp"

namespace warploom::kernels {

/// The order in which clusters take tiles. The output is cut into strips, and each strip is walked across its
/// width first, every other one backwards. Tiles that run together so form a block, whose operands L2 serves:
///
///     0  2  4  6
///     1  3  5  7      strips along n, 2 tiles wide
///    14 12 10  8
///    15 13 11  9
struct TileOrder {
  int64_t strip_width = 1;
  bool strips_along_m = false;
};

/// A block's place in its cluster. Ranks count along m first, then n, then k.
struct ClusterPlace {
  ir::Value m;
  ir::Value n;
  ir::Value k;

  ClusterPlace(ir::Builder& builder, Split cluster);
};

/// Deals the output's tiles to a persistent grid, and K to the blocks of a cluster.
class Scheduler {
 public:
  static int64_t cluster_tiles(const MatmulConfig& config, const Job& job);
  static void add_arguments(NamedArguments& arguments, const MatmulConfig& config, const Job& job,
                            TileOrder order);

  Scheduler(const Parameters& parameters, const MatmulConfig& config);

  /// Calls `body` with the index of each tile of this block.
  void for_each_tile(const ir::Builder::LoopBody& body) const;
  ir::Value first_tile() const { return first_tile_; }
  /// The first row and column of this block's part of a tile. It can lie outside the output.
  ir::Position origin(ir::Value tile) const;

  ir::Value steps() const { return steps_; }
  /// The first k of one of this block's steps.
  ir::Value k_of(ir::Value step) const { return (first_step_ + step) * config_.tile.k; }

 private:
  const Parameters& parameters_;
  const MatmulConfig& config_;
  ClusterPlace place_;
  ir::Value first_tile_;
  ir::Value first_step_;
  ir::Value steps_;
};

}  // namespace warploom::kernels

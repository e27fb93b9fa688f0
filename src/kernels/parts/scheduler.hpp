#pragma once

#include "ir/tiles.hpp"
#include "kernels/job.hpp"
#include "kernels/parts/global_matrix.hpp"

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

/// One block's work on a tile. Its position can lie outside the output.
struct Work {
  Place output;
  ir::Value operand_batch;
  ir::Value first_k;
};

/// Deals the output's tiles to a persistent grid, and K to the blocks of a cluster.
class Scheduler {
 public:
  /// Of one matrix of the batch, and one part of K.
  static int64_t cluster_tiles(const MatmulConfig& config, int64_t m, int64_t n);
  /// Every block takes as many. What lies past the end of K is loaded as zeros.
  static int64_t steps(const MatmulConfig& config, int64_t k, int64_t parts);
  static void add_arguments(NamedArguments& arguments, const MatmulConfig& config, const Job& job,
                            TileOrder order);

  Scheduler(const Parameters& parameters, const MatmulConfig& config);

  /// Calls `body` with the index of each tile of this block.
  void for_each_tile(const ir::Builder::LoopBody& body) const { for_each_tile(0, 1, body); }
  /// The same for one of that many teams, which take the tiles in turn.
  void for_each_tile(ir::Input team, int teams, const ir::Builder::LoopBody& body) const;
  ir::Value first_tile() const { return first_tile_; }
  ir::Value is_last(ir::Value tile) const { return parameters_["tiles"] <= tile + clusters_; }
  ir::Value steps() const { return parameters_["steps"]; }
  Work work(ir::Value tile) const;

 private:
  ir::Position origin(ir::Value tile_in_matrix) const;

  const Parameters& parameters_;
  const MatmulConfig& config_;
  ClusterPlace place_;
  ir::Value first_tile_;
  ir::Value clusters_;
};

}  // namespace warploom::kernels

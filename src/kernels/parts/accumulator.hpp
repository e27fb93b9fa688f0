#pragma once

#include <functional>
#include <vector>

#include "ir/tiles.hpp"
#include "kernels/config.hpp"

namespace warploom::kernels {

/// Some columns of one band: the unit in which sums are reduced and written. A chunk's width is a power of
/// two, and its row of output takes at most 128 bytes.
struct Chunk {
  int band;
  int first_column;
  int columns;

  // Each thread has 4 of the sums in each 8 columns.
  int first_sum() const { return first_column / 2; }
  int sums() const { return columns / 2; }
};

std::vector<Chunk> chunks_of(const MatmulConfig& config);

/// One group's f32 sums, in its threads' registers.
class Accumulator {
 public:
  Accumulator(ir::Builder& builder, const MatmulConfig& config);

  /// A local that carries the band's layout.
  ir::Value band(int index) const { return bands_[index]; }
  const Layout& layout() const { return bands_[0].tile().layout; }
  /// The group's index in the block, and where its first band lies in the tile.
  ir::Value group() const { return group_; }
  ir::Position origin() const { return origin_; }

  void clear() const;
  /// This thread's sums of a chunk, in the layout's order.
  std::vector<ir::Value> sums(const Chunk& chunk) const;

  /// Adds up the sums of the cluster's blocks along k, in a fixed order. Each chunk's total goes to `consume`
  /// in just one of them. `scratch` is shared memory for a tile of f32, which the block has no further use
  /// for.
  using Consumer = std::function<void(const Chunk& chunk, const std::vector<ir::Value>& sums)>;
  void reduce_in_cluster(ir::Value scratch, const Consumer& consume) const;

 private:
  ir::Builder& builder_;
  const MatmulConfig& config_;
  ir::Value group_;
  ir::Position origin_;
  std::vector<ir::Value> bands_;
};

}  // namespace warploom::kernels

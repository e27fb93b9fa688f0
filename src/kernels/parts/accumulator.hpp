#pragma once

#include <vector>

#include "ir/tiles.hpp"
#include "kernels/config.hpp"

namespace warploom::kernels {

/// Some columns of one band's output: the unit in which sums are exchanged, evaluated and written. A chunk's
/// width is a power of two.
struct Chunk {
  int band;
  int first_column;
  int columns;

  /// Each thread has 4 of the elements in each 8 columns.
  int elements() const { return columns / 2; }
};

int widest_chunk(const MatmulConfig& config);
int chunks_per_band(const MatmulConfig& config);
std::vector<Chunk> chunks_of(const MatmulConfig& config);
/// The distinct widths, widest first. A tensor map has one box, so a matrix needs a map for each.
std::vector<int> chunk_widths(const MatmulConfig& config);

/// One group's f32 sums, in its threads' registers. Where B has halves, a band has the sums of the first on
/// its left and of the second on its right.
class Accumulator {
 public:
  Accumulator(ir::Builder& builder, const MatmulConfig& config);

  /// A local that carries the band's layout.
  ir::Value band(int index) const { return bands_[index]; }
  const Layout& layout() const { return bands_[0].tile().layout; }
  /// The group's index in the block, and where its first band lies in the tile of output.
  ir::Value group() const { return group_; }
  ir::Position origin() const { return origin_; }
  ir::Position origin(const Chunk& chunk) const {
    return origin_ + Coordinate{chunk.band * config_.band_rows(), chunk.first_column};
  }

  void clear() const;
  /// This thread's sums of a chunk in the layout's order, one half after the other.
  std::vector<ir::Value> sums(const Chunk& chunk) const;

 private:
  ir::Builder& builder_;
  const MatmulConfig& config_;
  ir::Value group_;
  ir::Position origin_;
  std::vector<ir::Value> bands_;
};

/// The scalars of an array.
std::vector<ir::Value> scalars_of(ir::Value array);

}  // namespace warploom::kernels

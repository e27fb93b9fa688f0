#pragma once

#include <functional>

#include "ir/tiles.hpp"
#include "kernels/job.hpp"
#include "kernels/parameters.hpp"

// The two ways in which a kernel reaches a matrix in device memory: by address, or through a tensor map.
namespace warploom::kernels {

/// Whether the matrix has contiguous lines, in that order, that start at multiples of 16 bytes.
bool has_aligned_lines(const BufferMatrix& view, bool column_major);

/// A matrix that threads address themselves.
class StridedMatrix {
 public:
  static void add_arguments(NamedArguments& arguments, const std::string& name, const BufferMatrix& view);
  StridedMatrix(const Parameters& parameters, const std::string& name);

  ir::Value address(ir::Position position) const;
  ir::Value contains(ir::Position position) const {
    return (position.row < rows_) & (position.column < columns_);
  }
  /// The nearest position inside a matrix that is not empty.
  ir::Position clamp(ir::Position position) const {
    return {min(position.row, rows_ - 1), min(position.column, columns_ - 1)};
  }
  ir::Value line_length(bool column_major) const { return column_major ? rows_ : columns_; }

 private:
  ir::Value base_;
  ir::Value rows_;
  ir::Value columns_;
  ir::Value row_bytes_;
  ir::Value column_bytes_;
};

/// How `threads` threads share a tile in runs of `run` elements, with neighbouring lanes on neighbouring
/// runs. The inner index counts a thread's runs.
Layout coalesced_layout(const ir::Tile& tile, int threads, int run);

/// A matrix that TMA copies, a panel of a shared tile at a time. With `shares` above one, that many blocks
/// each copy a share of each panel's lines.
class MappedMatrix {
 public:
  static void add_arguments(NamedArguments& arguments, const std::string& name, const BufferMatrix& view,
                            const ir::Tile& tile, int shares, int l2_promotion_bytes);
  MappedMatrix(ir::Value map, ir::Tile tile, int shares)
      : map_(map), tile_(std::move(tile)), shares_(shares) {}

  ir::Value map() const { return map_; }

  /// Calls `copy(position, bytes)` for each box of one share of the tile at `origin`: where it is in the
  /// matrix, and where in the shared tile.
  void for_each_box(ir::Position origin, ir::Input share,
                    const std::function<void(ir::Value position, ir::Value bytes)>& copy) const;

 private:
  ir::Value map_;
  ir::Tile tile_;
  int shares_;
};

}  // namespace warploom::kernels

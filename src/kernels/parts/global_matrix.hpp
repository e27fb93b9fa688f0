#pragma once

#include <functional>

#include "ir/tiles.hpp"
#include "kernels/job.hpp"
#include "kernels/parameters.hpp"

// The two ways in which a kernel reaches a matrix in device memory: by address, or through a tensor map.
namespace warploom::kernels {

/// A position in one matrix of a batch.
struct Place {
  ir::Value batch;
  ir::Position position;

  friend Place operator+(Place place, ir::Position offset) { return {place.batch, place.position + offset}; }
  friend Place operator+(Place place, Coordinate offset) { return {place.batch, place.position + offset}; }
};

/// A matrix that threads address themselves. Accesses that differ in `offset` alone share their arithmetic.
class StridedMatrix {
 public:
  static void add_arguments(NamedArguments& arguments, const std::string& name, const BufferMatrix& matrix);
  StridedMatrix(const Parameters& parameters, const std::string& name);

  /// Makes the step between columns a constant.
  void assume_contiguous_rows(Element element);

  ir::Value address(Place place, Coordinate offset = {}) const;
  ir::Value contains(ir::Position position, Coordinate offset = {}) const;
  /// The rows and columns from `position` on, as i32 values. They are negative past the edge.
  ir::Position remaining(ir::Position position) const;
  /// Zero outside the matrix.
  ir::Value load(Place place, Coordinate offset, const ir::Type& type) const;
  /// Nothing outside the matrix.
  void store(Place place, Coordinate offset, ir::Value value) const;

 private:
  ir::Value base_;
  ir::Value rows_;
  ir::Value columns_;
  ir::Value row_bytes_;
  ir::Value column_bytes_;
  ir::Value batch_bytes_;
};

/// How `threads` threads share a tile in runs of `run` elements, with neighbouring lanes on neighbouring
/// runs. The inner index counts a thread's runs.
Layout coalesced_layout(const ir::Tile& tile, int threads, int run);

/// A matrix that TMA copies, a panel of a shared tile at a time. With `shares` above one, that many blocks
/// each copy a share of each panel's lines.
class MappedMatrix {
 public:
  static void add_arguments(NamedArguments& arguments, const std::string& name, const BufferMatrix& matrix,
                            const ir::Tile& tile, int shares, int l2_promotion_bytes);
  MappedMatrix(const Parameters& parameters, const std::string& name, ir::Tile tile, int shares);

  ir::Value map() const { return map_; }

  /// Calls `copy(position, bytes)` for each box of one share of the tile at `origin`: where it is in the
  /// tensor, and where in the shared tile.
  void for_each_box(Place origin, ir::Input share,
                    const std::function<void(ir::Value position, ir::Value bytes)>& copy) const;

 private:
  ir::Value map_;
  ir::Value last_batch_;
  ir::Tile tile_;
  int shares_;
};

}  // namespace warploom::kernels

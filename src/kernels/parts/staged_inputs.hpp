#pragma once

#include <functional>

#include "kernels/parts/accumulator.hpp"
#include "kernels/parts/global_matrix.hpp"

namespace warploom::kernels {

/// Brings an epilogue's whole-matrix inputs, such as a residual, through the pipeline: after a tile's last
/// step come a few more rounds of the ring, whose stages hold chunks of them. That takes no memory of its
/// own, and no consumer waits on device memory.
class StagedInputs {
 public:
  /// Whether the configuration has such inputs, and can stage them.
  static bool is_possible(const MatmulConfig& config);
  static void add_arguments(NamedArguments& arguments, const MatmulConfig& config, const EpilogueJob& job);

  /// With nothing to stage, it has no rounds and does nothing.
  StagedInputs(const Parameters& parameters, const MatmulConfig& config);

  // The producer's side.
  int rounds() const;
  int bytes(int round) const;
  void load(int round, Place tile, ir::Value memory, ir::Value barrier) const;
  /// Brings the tile's inputs into L2 a little at a time, so that the operands' loads meet no burst.
  void prefetch(Place tile, ir::Value steps_left) const;

  // The consumers' side.
  struct Ring {
    std::function<ir::Value()> acquire;  ///< Waits for the next stage, and gives its memory.
    std::function<void()> release;
  };
  /// Puts this thread's pairs of each staged input in `inputs`. The chunks are read in order.
  void read(int chunk, const Accumulator& accumulator, const Ring& ring, std::vector<ir::Value>& inputs);

 private:
  MappedMatrix mapped(size_t input, int columns) const;
  ir::Value slot(ir::Value memory, int chunk, size_t staged, ir::Input group) const;

  const Parameters& parameters_;
  const MatmulConfig& config_;
  std::vector<size_t> inputs_;
  std::vector<Chunk> chunks_;
  int chunks_per_round_ = 1;
  ir::Value acquired_;
};

}  // namespace warploom::kernels

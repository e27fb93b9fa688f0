#pragma once

#include <span>
#include <vector>

#include "kernels/parts/global_matrix.hpp"

namespace warploom::kernels {

/// An epilogue's steps, with the inputs and scalars that they read.
class Expression {
 public:
  static void add_arguments(NamedArguments& arguments, const EpilogueJob& job);
  Expression(const Parameters& parameters, const EpilogueConfig& config);

  /// For each output, its value at `place + offsets[i]`. `sums` has each half's sums at those places in turn.
  /// Offsets that come in pairs along a row let inputs be loaded in pairs.
  std::vector<std::vector<ir::Value>> evaluate(Place place, std::span<const Coordinate> offsets,
                                               std::span<const ir::Value> sums) const;

  /// Has the threads bring a tile's part of the whole-matrix inputs into L2.
  void prefetch(Place tile, int rows, int columns, int threads) const;

 private:
  std::vector<ir::Value> load_input(int index, Place place, std::span<const Coordinate> offsets) const;

  const Parameters& parameters_;
  const EpilogueConfig& config_;
};

/// One step of a reduction, and the value that changes nothing in it.
ir::Value combine(Reduction reduction, ir::Value x, ir::Value y);
float identity_of(Reduction reduction);

/// The name of an output's parameters.
std::string output_name(size_t index);

}  // namespace warploom::kernels

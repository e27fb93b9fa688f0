#pragma once

#include <span>
#include <vector>

#include "kernels/parts/global_matrix.hpp"

namespace warploom::kernels {

/// An epilogue's steps, with the inputs and scalars that they read.
class Expression {
 public:
  /// With `stages_inputs`, the inputs that TMA can load are the caller's to bring, as packed pairs.
  static void add_arguments(NamedArguments& arguments, const EpilogueConfig& config, const EpilogueJob& job,
                            bool stages_inputs);
  Expression(const Parameters& parameters, const EpilogueConfig& config, bool stages_inputs);

  /// For each input, an array of what it has at `place + offsets[i]`. Nothing here waits for the loads.
  /// Offsets that come in pairs along a row let inputs be loaded in pairs.
  using Inputs = std::vector<ir::Value>;
  Inputs load(Place place, std::span<const Coordinate> offsets) const;

  /// For each output, its values at those places. `sums` has each half's sums there in turn.
  std::vector<std::vector<ir::Value>> evaluate(const Inputs& inputs, std::span<const Coordinate> offsets,
                                               std::span<const ir::Value> sums) const;

 private:
  const Parameters& parameters_;
  const EpilogueConfig& config_;
  bool stages_inputs_;
};

/// One step of a reduction, and the value that changes nothing in it.
ir::Value combine(Reduction reduction, ir::Value x, ir::Value y);
float identity_of(Reduction reduction);

/// The names of their parameters.
std::string input_name(size_t index);
std::string output_name(size_t index);

}  // namespace warploom::kernels

#pragma once

#include "kernels/parts/accumulator.hpp"
#include "kernels/parts/global_matrix.hpp"

namespace warploom::kernels {

/// Reduces an output's rows or columns as far as one warp can. The partial results form a matrix with one row
/// for each chunk of columns, or for each warp's rows, which a fold then combines in a fixed order.
class Reducer {
 public:
  /// The rows of that matrix, for an extent of the dimension that is reduced.
  static int64_t parts(const MatmulConfig& config, bool keeps_rows, int64_t extent);
  static void add_arguments(NamedArguments& arguments, size_t output, const EpilogueJob& job);

  Reducer(const Parameters& parameters, const MatmulConfig& config, const Accumulator& accumulator,
          size_t output);

  /// `values` are the chunk's, in the accumulator's order.
  void reduce(const Chunk& chunk, Place tile, const std::vector<ir::Value>& values) const;

 private:
  const Parameters& parameters_;
  const MatmulConfig& config_;
  const Accumulator& accumulator_;
  size_t output_;
};

}  // namespace warploom::kernels

#pragma once

#include <array>
#include <cstdint>

#include "call.hpp"
#include "warploom/matmul.hpp"

namespace warploom::python {

/// A call as the fewest launches of one problem. A batch axis that only one factor varies along becomes more
/// of that factor's rows or columns wherever the strides allow, the longest that is left is the problem's
/// batch, and any others are a loop.
class Batches {
 public:
  /// For a call whose outputs are settled, and which outlives this.
  explicit Batches(const Call& call);

  const Problem& problem() const { return problem_; }
  int64_t launches() const;
  /// All but the workspace.
  Operands operands(int64_t launch) const;

 private:
  /// a, b, d, the epilogue's inputs and its outputs, in that order.
  static constexpr size_t most_arrays = 3 + most_epilogue_inputs + most_epilogue_outputs;
  enum Role : uint8_t { a, b, d, first_input };

  struct Dimension {
    int64_t size;
    std::array<int64_t, most_arrays> strides;  ///< Of each array, in its items.
  };

  void add(const Matrices& matrices, Axis along_rows, Axis along_columns);
  bool continues(const Dimension& inner, const Dimension& outer) const;
  void merge_neighbours();
  void fold_into(Dimension& matrix, Role shared);
  void take_longest_as_rows();
  void take_longest_as_batch();
  int alignment(size_t array) const;
  ArrayFormat array_format(size_t array, const Attached& attached, bool is_output) const;
  void describe_problem();

  const Call& call_;
  size_t arrays_ = 0;
  std::array<const View*, most_arrays> views_;
  Dimension rows_;
  Dimension columns_;
  Dimension batch_;
  PerAxis<Dimension> loop_;
  Problem problem_;
};

}  // namespace warploom::python

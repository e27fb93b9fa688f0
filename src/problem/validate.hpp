#pragma once

#include "problem/buffers.hpp"

namespace warploom {

/// Sizes reach the kernels as 32-bit integers.
inline constexpr int64_t largest_size = (int64_t{1} << 31) - 1;
inline constexpr int64_t largest_footprint_bytes = int64_t{1} << 48;

/// Throws an InputError unless the problem has a meaning, and a LimitError if it is past the limits above.
/// Strides may be negative, and an input's may be zero. Whether a kernel exists is for the planner to say.
void validate(const Problem& problem);

/// What a launch's operands have to satisfy, worked out once for a valid problem so that a check allocates
/// nothing.
class OperandRules {
 public:
  /// With `needs_alignment` false, the addresses are to be copied from and to.
  OperandRules(const Problem& problem, int64_t workspace_bytes, bool needs_alignment = true);

  /// Throws an InputError that names the operand and the rule.
  void check(const Operands& operands) const;

 private:
  struct Rule : ProblemBuffer {
    Footprint footprint = matrix.footprint();
  };

  const void* address(const Operands& operands, size_t index) const;
  void check_apart(const Operands& operands, size_t output, size_t other) const;

  std::vector<Rule> rules_;  ///< The problem's buffers, then the workspace.
  size_t inputs_;
  size_t outputs_;
  size_t scalars_;
};

}  // namespace warploom

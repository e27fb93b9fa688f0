#pragma once

#include <cstdint>

#include "problem/program.hpp"

// The reference for an epilogue: each step in float64, with a bound on how far a kernel's f32 can be from it.

namespace warploom {

struct Estimate {
  double value = 0;
  /// Zero while every step is exact. Infinite where any result is right: beside f32's overflow, or after a
  /// division by what may be zero.
  double error = 0;
};

/// A sum of `k` products, whose magnitudes add up to `magnitude`.
Estimate estimate_sum(double sum, int64_t k, double magnitude);

/// A step that has operands. One with a single operand ignores `y`.
Estimate estimate_step(Function function, Estimate x, Estimate y);

/// A reduction in f32, in any order.
class ReductionEstimate {
 public:
  void add(Reduction reduction, Estimate term);
  void merge(Reduction reduction, const ReductionEstimate& other);
  Estimate result(Reduction reduction) const;

 private:
  Estimate total_;
  double magnitude_ = 0;
  int64_t count_ = 0;
};

/// Whether some f32 within the estimate's error rounds to `found` in that format.
bool admits(const Estimate& estimate, double found, Element format);

}  // namespace warploom

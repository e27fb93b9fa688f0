#pragma once

#include "ir/kernel.hpp"

namespace warploom::ir {

/// Which threads provably agree.
struct Uniformity {
  /// The largest scope whose threads all compute the same value. For a loop or branch, whose threads all take
  /// the same way through it.
  PerOp<Scope> value;
  /// The largest scope whose threads reach the op all together or not at all.
  PerOp<Scope> control;
};

Uniformity analyse_uniformity(const Kernel& kernel);

}  // namespace warploom::ir

#pragma once

#include "ir/kernel.hpp"

namespace warploom::ir {

/// Marks the loads from locals that need no copy, since nothing writes the local while the loaded value is in
/// use. This is what makes `mma_manual(a, b, load(d), d)` one instruction on d's own registers.
PerOp<uint8_t> find_loads_in_place(const Kernel& kernel);

}  // namespace warploom::ir

#pragma once

#include "ir/kernel.hpp"

namespace warploom::ir {

/// The row of the MMA table that a `matrix.mma_manual` or a `matrix.wgmma` stands for. Throws an InputError
/// that names the broken rule unless the kernel's target has it and the operands fit it.
MmaInstruction mma_instruction_of(const Kernel& kernel, const Op& op);

/// Throws an InputError if an accumulator is touched between a wgmma and the wait that covers it.
void verify_accumulators_are_awaited(const Kernel& kernel);

}  // namespace warploom::ir

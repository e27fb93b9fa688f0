#pragma once

#include "ir/kernel.hpp"

namespace warploom::ir {

/// Throws an InputError that names the op, the rule and the values received, unless: each value is defined
/// before its uses; each op fits its row of the table and the target; the threads that must reach an op
/// together provably do; and no accumulator is touched while a wgmma writes it.
void verify(const Kernel& kernel);

}  // namespace warploom::ir

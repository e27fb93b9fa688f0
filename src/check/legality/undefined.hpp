#pragma once

#include "check/legality/context.hpp"

namespace warploom::legality {

/// Reports a name that stands for nothing, as a register, a label or a symbol by the look of its place. If
/// `thorough`, it searches the declarations for what was meant.
void report_undefined(Context& context, const ptx::Function& function, const ptx::Role& role,
                      const ptx::Operand& operand, bool thorough);

}  // namespace warploom::legality

#pragma once

#include <vector>

#include "emulator/translate/builder.hpp"

// What the rest of its basic block says about an instruction.

namespace warploom::emulator {

/// One operand of one instruction.
struct OperandUse {
  uint32_t instruction = 0;
  int place = 0;
};

/// The additions that `ptxas` fuses a multiplication into. It does so if neither names a rounding, and the
/// product is used by nothing else and only in its own basic block; and never under `.target debug`.
std::vector<OperandUse> contractions_of(const ptx::ResolvedFunction& function, const FunctionLayout& layout,
                                        uint32_t multiplication);

/// Whether a load serves only to compute what a guarded store puts back at the same address. Triton updates a
/// small tensor so: all threads load it, and one for each element stores. The others' loads race, and are
/// thrown away.
bool is_update_in_place(const ptx::ResolvedFunction& function, const FunctionLayout& layout, uint32_t load);

}  // namespace warploom::emulator

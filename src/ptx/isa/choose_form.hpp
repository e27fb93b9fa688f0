#pragma once

#include <span>

#include "ptx/isa/resolve.hpp"

namespace warploom::ptx {

/// Of one mnemonic's forms, the first that suits an instruction best, by the number and kinds of its
/// operands. Null if none takes that many. `references` are the instruction's, into `registers`.
const Form* choose_form(std::span<const Form> forms, std::span<const Operand> operands,
                        std::span<const Reference> references, std::span<const Register> registers);

}  // namespace warploom::ptx

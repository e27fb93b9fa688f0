#pragma once

#include <string>
#include <string_view>

#include "ptx/module.hpp"

namespace warploom::legality {

/// Why the instruction table has no form for a mnemonic.
struct Refusal {
  std::string_view code;
  std::string message;
  std::string modifier;  ///< the word at fault, where one is
};

/// Whether `ptxas` assembles this instruction, although the table has no form for its mnemonic and it has no
/// meaning. Its operands are not judged.
bool ptxas_overlooks(const ptx::Mnemonic& mnemonic, const ptx::Instruction& instruction);

/// Names the smallest edit that would make the mnemonic right. The search for it takes a millisecond at
/// worst, and is left out unless `thorough`.
Refusal explain_refusal(const ptx::Mnemonic& mnemonic, bool thorough);

}  // namespace warploom::legality

#pragma once

#include <string>
#include <string_view>

#include "ptx/isa/table.hpp"
#include "random.hpp"

// Single instructions made from the rows of the instruction table, right and nearly right.

namespace warploom::agreement {

/// A module up to where its kernel's instructions go. It declares all that the samples name.
std::string sample_prologue(Arch target, ptx::Version version);
inline constexpr std::string_view sample_epilogue = "ret;\n}\n";

struct Sample {
  std::string mnemonic;
  std::vector<std::string> operands;
  ptx::Requirement needs;

  std::string text() const;
};

/// Fills the row's slots at random, and gives it the operands that the table asks for.
Sample sample_row(const ptx::Opcode& opcode, const ptx::Pattern& pattern, Random& random);

/// Adds, drops, moves or replaces one modifier. The operands are then made to suit it, if the table can.
Sample edit_modifiers(Sample sample, const ptx::Opcode& opcode, Random& random);
/// Adds, drops or replaces one operand or element.
Sample edit_operands(Sample sample, Random& random);

/// Any modifier or type of PTX.
std::string any_word(Random& random);

}  // namespace warploom::agreement

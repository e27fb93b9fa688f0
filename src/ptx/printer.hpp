#pragma once

#include <string>

#include "ptx/module.hpp"

namespace warploom::ptx {

/// The module as text, one statement a line. Parsing it gives the same module, but for positions and
/// comments.
std::string print(const Module& module);

/// Prints the module, and sets every position in it to its place in that text. A generated module has no
/// positions until then.
std::string print_and_locate(Module& module);

/// One instruction with its guard, without indentation or semicolon.
std::string print(const Module& module, const Instruction& instruction);
std::string print(const Module& module, const Operand& operand);

}  // namespace warploom::ptx

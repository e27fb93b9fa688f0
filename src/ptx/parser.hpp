#pragma once

#include <string_view>
#include <vector>

#include "ptx/module.hpp"

namespace warploom::ptx {

struct ParseResult {
  Module module;                        ///< every statement that parsed; it does not refer to the text
  std::vector<Diagnostic> diagnostics;  ///< errors only, with no file name
};

/// Parses any text. After an error it resumes at the next statement, so that one run reports many.
///
/// Only syntax is judged: a missing `.version` or `.target`, an unknown opcode or an undeclared name all
/// parse.
ParseResult parse(std::string_view text);

/// The module, or an InputError that gives the first syntax error as found in `file`.
Module parse_or_throw(std::string_view text, std::string_view file = {});

}  // namespace warploom::ptx

#pragma once

#include <string_view>
#include <vector>

#include "ptx/module.hpp"

namespace warploom::ptx {

struct ParseResult {
  Module module;  ///< every statement that parsed; it does not refer to the text
  /// In the order of the text, with no file name. All are errors, but for an unknown directive in a module
  /// whose
  /// `.version` is newer than ours.
  std::vector<Diagnostic> diagnostics;
  bool whole = true;  ///< no statement was lost to an error, so the module is worth judging further
};

/// Throws a LimitError for 4 GiB or more, which positions could not count.
void require_parsable_size(uint64_t bytes);

/// Parses any text. After an error it resumes at the next statement, so that one run reports up to 100.
///
/// Only syntax is judged: a missing `.version` or `.target`, an unknown opcode or an undeclared name all
/// parse.
ParseResult parse(std::string_view text);

/// The module, or an InputError that gives the first syntax error as found in `file`.
Module parse_or_throw(std::string_view text, std::string_view file = {});

}  // namespace warploom::ptx

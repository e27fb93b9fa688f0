#pragma once

#include <map>
#include <string>
#include <string_view>

#include "warploom/device.hpp"

namespace warploom::agreement {

/// What the assembler, or the checker, says of a module.
struct Outcome {
  bool accepted = false;
  bool crashed = false;
  std::map<int, std::string> errors;  ///< the first on each line; 0 for those with none

  std::string first_error() const { return errors.empty() ? "" : errors.begin()->second; }
};

/// Whether `ptxas` is on the PATH and knows the PTX version of our table.
bool has_ptxas();

/// Runs `ptxas -c -arch=ARCH`, or with `link` leaves out `-c`.
Outcome assemble(std::string_view text, Arch arch, bool link = false);

}  // namespace warploom::agreement

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ptxas.hpp"

// Holds the checker's errors against the verdict of `ptxas`.

namespace warploom::agreement {

struct Tally {
  int rejected = 0;  ///< by `ptxas`
  int accepted = 0;
  int crashes = 0;                        ///< of `ptxas`, which are no verdict and are counted nowhere else
  std::vector<std::string> missed;        ///< the rejected in which the checker found no error
  std::vector<std::string> false_errors;  ///< the accepted in which it found one
};

/// The checker's errors, from parsing on.
Outcome judge_text(std::string_view text, std::optional<Arch> arch);

enum class Edit : uint8_t {
  none,  ///< as the table has it, on a target and version that have it
  modifiers,
  operands,
  target,  ///< as the table has it, on any target and version
};

/// Tries each row of the instruction table `samples` times. With a `name`, only the rows of names that begin
/// so.
Tally compare_rows(Edit edit, int samples, uint64_t seed, std::string_view name = {});

Tally compare_files(std::span<const std::string> files);
/// `count` one-edit mutants in all, of files taken at random.
Tally compare_mutants(std::span<const std::string> files, int count, uint64_t seed);

}  // namespace warploom::agreement

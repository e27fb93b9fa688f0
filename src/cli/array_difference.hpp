#pragma once

#include <optional>
#include <string>

#include "cli/launch_file.hpp"

namespace warploom::cli {

/// Where two arrays disagree.
struct ArrayDifference {
  std::string name;
  int64_t elements = 0;
  int64_t differing = 0;  ///< 0 if they agree.
  std::string first;      ///< The index of the first, as "[3, 17]".
  std::string found;      ///< Its value, with its bits.
  std::string expected;
};

/// With no tolerance, and in an array of integers, every bit counts. Throws if the sizes differ.
ArrayDifference difference_of(const NamedArray& found, Array expected,
                              const std::optional<Tolerance>& tolerance);

/// Against each NAME.npy in a folder. Its tolerance.json holds if no tolerance is given.
std::vector<ArrayDifference> differences_from(const std::string& folder,
                                              const std::vector<NamedArray>& arrays,
                                              std::optional<Tolerance> tolerance);

}  // namespace warploom::cli

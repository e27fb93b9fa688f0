#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "random.hpp"

namespace warploom::agreement {

struct Mutant {
  std::string text;
  std::string edit;  ///< the line before and after
};

/// Makes one edit to a PTX text: to a character, a token or a line.
class Mutator {
 public:
  explicit Mutator(std::string_view text);

  Mutant mutate(Random& random) const;

 private:
  std::string edit_token(std::string_view line, Random& random) const;
  std::string replacement_for(std::string_view token, Random& random) const;

  std::string_view text_;
  /// The lines that are not comments, by their first word, so that a rare directive gets its share of edits.
  std::vector<std::vector<std::string_view>> kinds_of_line_;
  std::vector<std::string_view> lines_;
  std::vector<std::string_view> tokens_;
};

}  // namespace warploom::agreement

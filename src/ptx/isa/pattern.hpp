#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "ptx/isa/word.hpp"

// The modifiers column of the instruction table, and its conditions, ready for matching.

namespace warploom::ptx {

/// No mnemonic has more words after its name.
inline constexpr size_t most_words = 16;

struct Choice {
  Word word;
  std::string_view needs;
  Arch arch;  ///< of a shape from the table of MMA instructions
};

/// A place for one word.
struct Slot {
  std::vector<Choice> choices;
  bool optional = false;
  bool tied = false;  ///< filled if and only if the slot before it is
};

std::vector<Slot> parse_slots(std::string_view notation);

/// What the words need if they fill the slots, with none left over.
std::optional<Requirement> match(std::span<const Slot> slots, std::span<const Word> words);

/// That one of some words is present, or that none is.
struct Condition {
  std::vector<Choice> choices;
  bool negated = false;

  /// The first of `words` that is among the choices, or the default.
  Word find_in(std::span<const Word> words) const;
  bool holds(std::span<const Word> words) const { return static_cast<bool>(find_in(words)) != negated; }
};

std::vector<Condition> parse_conditions(std::string_view notation);
bool all_hold(std::span<const Condition> conditions, std::span<const Word> words);

}  // namespace warploom::ptx

#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "ptx/isa/pattern.hpp"
#include "ptx/isa/rows.hpp"

// The instruction table by name. A name's rows are read when it is first asked for, so that a process pays
// only for the instructions that it meets.

namespace warploom::ptx {

struct Pattern {
  const Row* row = nullptr;
  std::vector<Slot> slots;
  Requirement needs;
};

struct Rule {
  std::vector<Condition> when;
  std::vector<Condition> then;
  Requirement needs;

  bool is_broken_by(std::span<const Word> words) const {
    return all_hold(when, words) && !all_hold(then, words);
  }
};

/// All that the table has under one name.
struct Opcode {
  std::string_view name;
  std::vector<Pattern> patterns;
  std::vector<Rule> rules;
  std::vector<const IgnoredRow*> ignored;

  /// Every word that some row takes.
  std::vector<Word> vocabulary() const;
  /// Whether `ptxas` passes over `word`, one of `words`, where no row takes them all.
  bool ignores(Word word, std::span<const Word> words) const;
  /// Whether some row takes these words, whatever the rules say.
  bool has_row_for(std::span<const Word> words) const;
  /// The first rule that these words break, or null.
  const Rule* broken_rule(std::span<const Word> words) const;
  bool takes(std::span<const Word> words) const {
    return has_row_for(words) && broken_rule(words) == nullptr;
  }
};

/// Every name in the table, in its order.
std::vector<std::string_view> opcode_names();
/// Null for a name that the table lacks. Safe to call from any thread.
const Opcode* find_opcode(std::string_view name);

/// A mnemonic, cut after the longest name that opens it.
struct Spelling {
  const Opcode* opcode = nullptr;           ///< null if no name does
  std::span<const std::string_view> texts;  ///< of the words that follow
  std::vector<Word> words;
};
Spelling spell(const Mnemonic& mnemonic);

}  // namespace warploom::ptx

#include "ptx/isa/table.hpp"

#include <algorithm>
#include <memory>
#include <mutex>

#include "ptx/isa/notation.hpp"
#include "ptx/storage.hpp"

namespace warploom::ptx {
namespace {

constexpr TablePart (*parts[])() = {arithmetic_rows, conversion_rows, memory_rows, copy_rows,
                                    control_rows,    matrix_rows,     media_rows};

/// The longest name has this many dots: `cp.async.bulk.prefetch.tensor`.
constexpr size_t most_dots_in_name = 4;

/// Calls `visit(name, needs)` for each of `a|b@7.8`.
template <typename Visit>
void for_each_name(std::string_view names, Visit visit) {
  while (!names.empty()) {
    std::string_view needs = take_until(names, "|");
    const std::string_view name = take_until(needs, "@");
    visit(name, needs);
  }
}

bool includes(std::string_view names, std::string_view wanted) {
  bool found = false;
  for_each_name(names, [&](std::string_view name, std::string_view /*needs*/) { found |= name == wanted; });
  return found;
}

class Index {
 public:
  Index() {
    for (const auto part : parts) {
      for (const Row& row : part().rows) {
        for_each_name(row.name, [&](std::string_view name, std::string_view needs) {
          entries_.push_back({names_.intern(name), &row, needs, part});
        });
      }
    }
    opcodes_ = std::make_unique<Lazy[]>(names_.size());
  }

  const Interner& names() const { return names_; }

  const Opcode* find(std::string_view name) const {
    const uint32_t id = names_.find(name);
    if (id == Interner::absent) return nullptr;
    Lazy& lazy = opcodes_[id];
    std::call_once(lazy.once, [&] { lazy.opcode = read(id); });
    return &lazy.opcode;
  }

 private:
  struct Entry {
    uint32_t name;
    const Row* row;
    std::string_view needs;
    TablePart (*part)();
  };
  struct Lazy {
    std::once_flag once;
    Opcode opcode;
  };

  Opcode read(uint32_t id) const {
    Opcode opcode{names_[id]};
    TablePart part;
    for (const Entry& entry : entries_) {
      if (entry.name != id) continue;
      opcode.patterns.push_back(
          {entry.row, parse_slots(entry.row->modifiers), Requirement::parse(entry.row->needs)});
      opcode.patterns.back().needs &= Requirement::parse(entry.needs);
      part = entry.part();
    }
    for (const RuleRow& rule : part.rules) {
      if (!includes(rule.name, opcode.name)) continue;
      opcode.rules.push_back(
          {parse_conditions(rule.when), parse_conditions(rule.then), Requirement::parse(rule.needs)});
    }
    for (const IgnoredRow& row : part.ignored) {
      if (includes(row.name, opcode.name)) opcode.ignored.push_back(&row);
    }
    return opcode;
  }

  Interner names_;
  std::vector<Entry> entries_;
  std::unique_ptr<Lazy[]> opcodes_;
};

const Index& index() {
  // Never destroyed: freeing it would only slow the exit.
  static const Index& all = *new Index;
  return all;
}

}  // namespace

std::vector<Word> Opcode::vocabulary() const {
  std::vector<Word> all;
  for (const Pattern& pattern : patterns) {
    for (const Slot& slot : pattern.slots) {
      for (const Choice& choice : slot.choices) {
        if (std::ranges::count(all, choice.word) == 0) all.push_back(choice.word);
      }
    }
  }
  return all;
}

bool Opcode::ignores(Word word, std::span<const Word> words) const {
  const auto is_in = [&](std::string_view set) { return all_hold(parse_conditions(set), {&word, 1}); };
  if (is_in("$repeatable") && std::ranges::count(words, word) > 1) return true;
  if (is_in("$stray") && std::ranges::count(vocabulary(), word) == 0) return true;
  return std::ranges::any_of(ignored, [&](const IgnoredRow* row) {
    return is_in(row->words) && all_hold(parse_conditions(row->when), words);
  });
}

bool Opcode::has_row_for(std::span<const Word> words) const {
  return std::ranges::any_of(patterns,
                             [&](const Pattern& pattern) { return match(pattern.slots, words).has_value(); });
}

const Rule* Opcode::broken_rule(std::span<const Word> words) const {
  const auto found = std::ranges::find_if(rules, [&](const Rule& rule) { return rule.is_broken_by(words); });
  return found == rules.end() ? nullptr : &*found;
}

std::vector<std::string_view> opcode_names() {
  std::vector<std::string_view> names(index().names().size());
  for (uint32_t id = 0; id < names.size(); ++id) names[id] = index().names()[id];
  return names;
}

const Opcode* find_opcode(std::string_view name) { return index().find(name); }

Spelling spell(const Mnemonic& mnemonic) {
  Spelling spelling{.texts = mnemonic.modifiers};
  for (size_t dots = std::min(mnemonic.modifiers.size(), most_dots_in_name) + 1; dots-- > 0;) {
    size_t length = mnemonic.opcode.size();
    for (const std::string_view word : mnemonic.modifiers.first(dots)) length += 1 + word.size();
    spelling.opcode = find_opcode(mnemonic.text.substr(0, length));
    if (spelling.opcode == nullptr) continue;
    spelling.texts = mnemonic.modifiers.subspan(dots);
    break;
  }
  spelling.words.reserve(spelling.texts.size());
  for (const std::string_view text : spelling.texts) spelling.words.push_back(Word::parse(text));
  return spelling;
}

}  // namespace warploom::ptx

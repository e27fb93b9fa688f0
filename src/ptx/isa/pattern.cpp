#include "ptx/isa/pattern.hpp"

#include <algorithm>
#include <bit>

#include "ptx/isa/form.hpp"
#include "ptx/isa/notation.hpp"
#include "ptx/isa/rows.hpp"
#include "support/fail.hpp"

namespace warploom::ptx {
namespace {

/// Adds the shapes of `warp(f16)` and its like.
void add_mma_shapes(std::vector<Choice>& choices, std::string_view family_name, Type type) {
  // Sparsity doubles k. Single bits have the shapes of int8, with eight to the byte.
  const int depth = (take_prefix(family_name, "sparse_") ? 2 : 1) * (type == Type::b1 ? 8 : 1);
  const Element input = element_of(type).value_or(Element::i8);
  const MmaFamily family = family_name == "warp" ? MmaFamily::warp : MmaFamily::warpgroup;
  for (const MmaRow& row : mma_table()) {
    if (row.family != family || std::ranges::find(row.inputs, input) == row.inputs.end()) continue;
    for (const MmaShape shape : shapes_of(row)) {
      choices.push_back({.word = Word::of({shape.m, shape.n, shape.k * depth}), .arch = row.arch});
    }
  }
}

void add_choices(std::vector<Choice>& choices, std::string_view alternatives, std::string_view outer_needs) {
  while (!alternatives.empty()) {
    std::string_view needs = take_until(alternatives, "|");
    std::string_view text = take_until(needs, "@");
    if (needs.empty()) needs = outer_needs;
    if (take_prefix(text, "$")) {
      const auto set = std::ranges::find(word_sets(), text, &WordSet::name);
      ensure(set != word_sets().end(), "the instruction table uses only sets that it defines");
      add_choices(choices, set->words, needs);
    } else if (take_suffix(text, ")")) {
      const std::string_view family = take_until(text, "(");
      add_mma_shapes(choices, family, Word::parse(text).type);
    } else {
      choices.push_back({Word::parse(text), needs});
      ensure(static_cast<bool>(choices.back().word), "the instruction table uses only known words");
    }
  }
}

std::vector<Choice> parse_choices(std::string_view alternatives) {
  std::vector<Choice> choices;
  choices.reserve(8);
  add_choices(choices, alternatives, {});
  return choices;
}

const Choice* find_choice(std::span<const Choice> choices, Word word) {
  const auto found = std::ranges::find(choices, word, &Choice::word);
  return found == choices.end() ? nullptr : &*found;
}

/// Takes the slot's word out of `unused`, a bit for each of `words`.
const Choice* fill(const Slot& slot, std::span<const Word> words, uint32_t& unused) {
  const Word::Sequence sequence = slot.choices.front().word.sequence();
  for (uint32_t rest = unused; rest != 0; rest &= rest - 1) {
    const int i = std::countr_zero(rest);
    if (const Choice* choice = find_choice(slot.choices, words[i])) {
      unused &= ~(1U << i);
      return choice;
    }
    if (sequence != Word::Sequence::none && words[i].sequence() == sequence) break;
  }
  return nullptr;
}

}  // namespace

std::vector<Slot> parse_slots(std::string_view notation) {
  std::vector<Slot> slots;
  slots.reserve(std::ranges::count(notation, ' ') + 1);
  bool in_braces = false;
  while (!notation.empty()) {
    std::string_view text = take_until(notation, " ");
    const bool opens = take_prefix(text, "{");
    const bool closes = take_suffix(text, "}");
    slots.push_back({parse_choices(text), opens || in_braces, in_braces});
    in_braces = (opens || in_braces) && !closes;
  }
  return slots;
}

std::optional<Requirement> match(std::span<const Slot> slots, std::span<const Word> words) {
  if (words.size() > std::min(slots.size(), most_words)) return std::nullopt;
  std::array<const Choice*, most_words> chosen{};
  size_t count = 0;
  uint32_t unused = (1U << words.size()) - 1;
  bool previous_filled = false;
  for (const Slot& slot : slots) {
    const Choice* choice = fill(slot, words, unused);
    const bool filled = choice != nullptr;
    if (slot.tied ? filled != previous_filled : !filled && !slot.optional) return std::nullopt;
    if (filled) chosen[count++] = choice;
    previous_filled = filled;
  }
  if (unused != 0) return std::nullopt;
  Requirement needs;
  for (const Choice* choice : std::span(chosen).first(count)) {
    if (choice->needs == "nothing") continue;
    needs &= Requirement::parse(choice->needs);
    needs &= choice->word.needs();
    if (choice->arch.number != 0) needs &= Requirement::of(choice->arch);
  }
  return needs;
}

Word Condition::find_in(std::span<const Word> words) const {
  for (const Word word : words) {
    if (find_choice(choices, word) != nullptr) return word;
  }
  return {};
}

std::vector<Condition> parse_conditions(std::string_view notation) {
  std::vector<Condition> conditions;
  while (!notation.empty()) {
    std::string_view text = take_until(notation, " ");
    const bool negated = take_prefix(text, "!");
    conditions.push_back({parse_choices(text), negated});
  }
  return conditions;
}

bool all_hold(std::span<const Condition> conditions, std::span<const Word> words) {
  return std::ranges::all_of(conditions, [&](const Condition& condition) { return condition.holds(words); });
}

}  // namespace warploom::ptx

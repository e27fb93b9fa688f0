#include "check/legality/mnemonics.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "check/legality/suggest.hpp"
#include "ptx/isa/table.hpp"

namespace warploom::legality {
namespace {

using ptx::Word;
using Words = std::vector<Word>;

constexpr std::string_view illegal = "illegal-modifier";

/// ".a, .b or .c". A long list is cut short.
std::string list(const Words& words) {
  constexpr size_t longest = 6;
  std::vector<std::string> texts;
  for (const Word word : std::span(words).first(std::min(words.size(), longest)))
    texts.push_back("." + word.text());
  if (words.size() > longest) texts.emplace_back("the like");
  return either(texts);
}

/// How far apart two types or two shapes are in size.
int distance(Word a, Word b) {
  return std::abs(bits_of(a.type) - bits_of(b.type)) + std::abs(a.m - b.m) + std::abs(a.n - b.n) +
         std::abs(a.k - b.k);
}

Words words_of(std::span<const ptx::Choice> choices) {
  Words words;
  for (const ptx::Choice& choice : choices) words.push_back(choice.word);
  return words;
}

/// The names that continue `prefix` and take `words`: `mul.lo` and its kin for `mul` and `.s32`.
std::vector<std::string> longer_names(std::string_view prefix, const Words& words) {
  std::vector<std::string> names;
  for (const std::string_view name : ptx::opcode_names()) {
    if (name.starts_with(std::string(prefix) + ".") && ptx::find_opcode(name)->takes(words))
      names.emplace_back(name);
  }
  return names;
}

/// Looks for a name that is spelt like as many of the mnemonic's first words.
std::string suggest_name(const ptx::Mnemonic& mnemonic, size_t least_words) {
  for (size_t words = std::min<size_t>(mnemonic.modifiers.size() + 1, 5); words >= least_words; --words) {
    size_t length = mnemonic.opcode.size();
    for (const std::string_view word : mnemonic.modifiers.first(words - 1)) length += 1 + word.size();
    Suggester suggester(mnemonic.text.substr(0, length));
    for (const std::string_view name : ptx::opcode_names()) {
      if (std::ranges::count(name, '.') + 1 == static_cast<int>(words)) suggester.consider(name);
    }
    if (!suggester.best().empty()) return suggester.advice();
  }
  return {};
}

class Explainer {
 public:
  Explainer(const ptx::Mnemonic& mnemonic, const ptx::Spelling& spelling)
      : mnemonic_(mnemonic),
        opcode_(*spelling.opcode),
        texts_(spelling.texts),
        words_(spelling.words),
        vocabulary_(opcode_.vocabulary()) {}

  std::optional<Refusal> explain() const {
    if (opcode_.has_row_for(words_)) return broken_rule(*opcode_.broken_rule(words_));
    for (const auto attempt : {&Explainer::unknown_word, &Explainer::repeated_word, &Explainer::short_name,
                               &Explainer::foreign_word, &Explainer::swapped_words, &Explainer::missing_word,
                               &Explainer::clashing_word}) {
      if (std::optional<Refusal> refusal = (this->*attempt)()) return refusal;
    }
    return std::nullopt;
  }

 private:
  Words without(size_t index) const {
    Words rest = words_;
    rest.erase(rest.begin() + static_cast<ptrdiff_t>(index));
    return rest;
  }

  /// The words of the same kind that would make the mnemonic right in place of this one, nearest first.
  Words replacements(size_t index) const {
    Words found;
    Words edited = words_;
    for (const Word word : vocabulary_) {
      edited[index] = word;
      if (word.is_alternative_to(words_[index]) && opcode_.takes(edited)) found.push_back(word);
    }
    std::ranges::stable_sort(found, {}, [&](Word word) { return distance(word, words_[index]); });
    return found;
  }

  Refusal blame(size_t index, std::string message) const {
    return {illegal, std::move(message), "." + std::string(texts_[index])};
  }

  Refusal broken_rule(const ptx::Rule& rule) const {
    std::string given;
    for (const ptx::Condition& condition : rule.when) {
      if (!condition.negated) given += "." + condition.find_in(words_).text();
    }
    const ptx::Condition& unmet = *std::ranges::find_if(
        rule.then, [&](const ptx::Condition& condition) { return !condition.holds(words_); });
    if (unmet.negated) {
      const std::string word = "." + unmet.find_in(words_).text();
      return {illegal, fmt::format("'{}' cannot have both {} and {}", opcode_.name, given, word), word};
    }
    Words wanted = words_of(unmet.choices);
    std::erase_if(wanted, [&](Word word) { return std::ranges::count(vocabulary_, word) == 0; });
    return {illegal, fmt::format("'{}' with {} needs {}", opcode_.name, given, list(wanted)), given};
  }

  std::optional<Refusal> unknown_word() const {
    const size_t index = std::ranges::find(words_, Word()) - words_.begin();
    if (index == words_.size()) return std::nullopt;
    // A word that makes the whole mnemonic right is preferred to one that is merely closer.
    Suggester fitting(texts_[index]);
    Suggester any(texts_[index]);
    Words edited = words_;
    for (const Word word : vocabulary_) {
      edited[index] = word;
      (opcode_.takes(edited) ? fitting : any).consider(word.text());
    }
    std::string advice = (fitting.best().empty() ? any : fitting).advice(".");
    if (advice.empty())
      advice = suggest_name(mnemonic_, mnemonic_.modifiers.size() - texts_.size() + index + 2);
    return blame(index, fmt::format("'{}' has no modifier .{}{}", opcode_.name, texts_[index], advice));
  }

  std::optional<Refusal> repeated_word() const {
    for (size_t index = 0; index < words_.size(); ++index) {
      if (std::ranges::count(words_, words_[index]) > 1 && opcode_.takes(without(index))) {
        return blame(index, fmt::format("'{}' has .{} once too often", mnemonic_.text, texts_[index]));
      }
    }
    return std::nullopt;
  }

  std::optional<Refusal> short_name() const {
    const std::vector<std::string> names = longer_names(opcode_.name, words_);
    if (names.empty()) return std::nullopt;
    return Refusal{illegal, fmt::format("'{}' is incomplete; these modifiers go with {}", mnemonic_.text,
                                        either(names))};
  }

  std::optional<Refusal> foreign_word() const {
    for (size_t index = 0; index < words_.size(); ++index) {
      if (std::ranges::count(vocabulary_, words_[index]) != 0) continue;
      const Words instead = replacements(index);
      return blame(index, fmt::format("'{}' does not take .{}{}", opcode_.name, texts_[index],
                                      instead.empty() ? "" : "; use " + list(instead)));
    }
    return std::nullopt;
  }

  std::optional<Refusal> swapped_words() const {
    for (size_t second = 1; second < words_.size(); ++second) {
      for (size_t first = 0; first < second; ++first) {
        Words edited = words_;
        std::swap(edited[first], edited[second]);
        // Other types make another instruction, which is seldom what was meant.
        if (words_[first].type != ptx::Type::none || !opcode_.takes(edited)) continue;
        return blame(first, fmt::format("in '{}', .{} must come before .{}", mnemonic_.text, texts_[second],
                                        texts_[first]));
      }
    }
    return std::nullopt;
  }

  std::optional<Refusal> missing_word() const {
    Words found;
    for (const Word word : vocabulary_) {
      // Only a word of a sequence means something else in another place.
      const size_t places = word.sequence() == Word::Sequence::none ? 0 : words_.size();
      for (size_t place = 0; place <= places && (found.empty() || found.back() != word); ++place) {
        Words edited = words_;
        edited.insert(edited.begin() + static_cast<ptrdiff_t>(place), word);
        if (opcode_.takes(edited)) found.push_back(word);
      }
    }
    if (found.empty()) return std::nullopt;
    return Refusal{illegal, fmt::format("'{}' also needs {}", mnemonic_.text, list(found))};
  }

  /// A word that the instruction has, but not with the others. Types are blamed last, as they are seldom the
  /// slip.
  std::optional<Refusal> clashing_word() const {
    for (const bool types : {false, true}) {
      for (size_t index = 0; index < words_.size(); ++index) {
        if ((words_[index].type != ptx::Type::none) != types) continue;
        const Words instead = replacements(index);
        if (instead.empty() && !opcode_.takes(without(index))) continue;
        return blame(index,
                     fmt::format(".{} does not go with the rest of '{}'; {}", texts_[index], mnemonic_.text,
                                 instead.empty() ? "remove it" : "use " + list(instead)));
      }
    }
    return std::nullopt;
  }

  const ptx::Mnemonic& mnemonic_;
  const ptx::Opcode& opcode_;
  std::span<const std::string_view> texts_;
  const Words& words_;
  Words vocabulary_;
};

/// On these instructions, `ptxas` passes over a type that is no number, as in `add.texref.s32`.
bool has_stray_type(ptx::Spelling spelling) {
  constexpr std::string_view lenient[] = {"abs",         "add", "atom", "cos", "cvt",   "cvt.pack",
                                          "ex2",         "fma", "lg2",  "max", "min",   "mul",
                                          "multimem.st", "neg", "rcp",  "red", "rsqrt", "set",
                                          "setp",        "sin", "sqrt", "sub", "tanh",  "wmma.mma"};
  std::erase_if(spelling.words,
                [](Word word) { return word.type == ptx::Type::pred || is_opaque(word.type); });
  return std::ranges::count(lenient, spelling.opcode->name) != 0 && spelling.opcode->takes(spelling.words);
}

/// `ldmatrix` and `stmatrix` pass with the `.x8` to `.x128` of tcgen05, and any vector that they could have.
bool has_foreign_repeat(ptx::Spelling spelling, const ptx::Instruction& instruction) {
  const bool loads = spelling.opcode->name == "ldmatrix";
  if ((!loads && spelling.opcode->name != "stmatrix") || instruction.operands.size() != 2) return false;
  const ptx::Operand& fragment = instruction.operands[loads ? 0 : 1];
  const size_t registers = fragment.kind == ptx::Operand::Kind::vector ? fragment.count : 1;
  const Word one = Word::parse("x1");
  const Word four = Word::parse("x4");
  const auto is_foreign = [&](Word word) { return word.is_alternative_to(one) && word != four; };
  std::ranges::replace_if(spelling.words, is_foreign, one);
  return (registers == 1 || registers == 2 || registers == 4) && spelling.opcode->takes(spelling.words);
}

}  // namespace

bool ptxas_overlooks(const ptx::Mnemonic& mnemonic, const ptx::Instruction& instruction) {
  const ptx::Spelling spelling = ptx::spell(mnemonic);
  return spelling.opcode != nullptr && spelling.words.size() <= ptx::most_words &&
         (has_stray_type(spelling) || has_foreign_repeat(spelling, instruction));
}

Refusal explain_refusal(const ptx::Mnemonic& mnemonic, bool thorough) {
  const ptx::Spelling spelling = ptx::spell(mnemonic);
  if (spelling.opcode == nullptr) {
    return {"unknown-instruction", fmt::format("unknown instruction '{}'{}", mnemonic.text,
                                               thorough ? suggest_name(mnemonic, 1) : "")};
  }
  if (thorough && spelling.words.size() <= ptx::most_words) {
    if (std::optional<Refusal> refusal = Explainer(mnemonic, spelling).explain()) return *refusal;
  }
  return {illegal, fmt::format("'{}' has no form with the modifiers and types of '{}'", spelling.opcode->name,
                               mnemonic.text)};
}

}  // namespace warploom::legality

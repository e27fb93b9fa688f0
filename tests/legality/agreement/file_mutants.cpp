#include "file_mutants.hpp"

#include <fmt/core.h>

#include <cctype>
#include <map>

#include "instruction_samples.hpp"
#include "ptx/isa/notation.hpp"

namespace warploom::agreement {
namespace {

bool is_digit(char c) { return std::isdigit(static_cast<unsigned char>(c)) != 0; }
bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$';
}

/// Names, numbers, dotted words and single marks.
std::vector<std::string_view> tokens_of(std::string_view line) {
  std::vector<std::string_view> tokens;
  for (size_t start = 0; (start = line.find_first_not_of(" \t\r", start)) != std::string_view::npos;) {
    size_t end = start + 1;
    const bool is_word = is_word_character(line[start]) || line[start] == '.' || line[start] == '%';
    while (is_word && end < line.size() && (is_word_character(line[end]) || line.substr(end, 2) == "::")) {
      end += line[end] == ':' ? 2 : 1;
    }
    tokens.push_back(line.substr(start, end - start));
    start = end;
  }
  return tokens;
}

char class_of(std::string_view token) {
  if (is_digit(token[0])) return '0';
  if (token[0] == '.' || token[0] == '%') return token[0];
  return is_word_character(token[0]) ? 'a' : ',';
}

std::string edit_character(std::string_view line, Random& random) {
  constexpr std::string_view characters = "abcdefghijklmnopqrstuvwxyz0123456789_.%,;:[]{}()<>+-!@|= ";
  std::string edited(line);
  const size_t at = random.below(line.size());
  const size_t kind = random.below(3);
  return edited.replace(at, kind == 0 ? 0 : 1, kind == 1 ? 0 : 1, random.pick(characters));
}

}  // namespace

Mutator::Mutator(std::string_view text) : text_(text) {
  std::map<std::string_view, std::vector<std::string_view>> kinds;
  while (!text.empty()) {
    std::string_view line = ptx::take_until(text, "\n");
    line = ptx::take_until(line, "//");
    const std::vector<std::string_view> tokens = tokens_of(line);
    if (tokens.empty()) continue;
    line.remove_prefix(tokens[0].data() - line.data());
    kinds[line.ends_with(':') ? ":" : tokens[0]].push_back(line);
    lines_.push_back(line);
    tokens_.insert(tokens_.end(), tokens.begin(), tokens.end());
  }
  for (auto& [first_word, lines] : kinds) kinds_of_line_.push_back(std::move(lines));
}

std::string Mutator::replacement_for(std::string_view token, Random& random) const {
  constexpr std::string_view numbers[] = {"0",  "1",   "2",   "3",  "7",      "16",  "33",
                                          "64", "255", "256", "-1", "100000", "1.5", "0f3F800000"};
  if (token.starts_with("sm_")) return name(random.pick(ptx::known_targets().subspan(18)).arch);
  if (token.size() == 2 && token[0] == '.' && is_digit(token[1])) return fmt::format(".{}", random.below(9));
  if (class_of(token) == '0' && !random.one_in(4)) return std::string(random.pick(numbers));
  if (ptx::find_opcode(token) != nullptr && random.one_in(2))
    return std::string(random.pick(ptx::opcode_names()));
  if (class_of(token) == '.' && random.one_in(2)) {
    const ptx::Word word = ptx::Word::parse(token.substr(1));
    for (int attempt = 0; attempt < 200; ++attempt) {
      const std::string other = any_word(random);
      if (ptx::Word::parse(other).is_alternative_to(word)) return "." + other;
    }
    return "." + any_word(random);
  }
  const bool any_class = random.one_in(8);
  for (;;) {
    const std::string_view other = random.pick(tokens_);
    if (any_class || class_of(other) == class_of(token)) return std::string(other);
  }
}

std::string Mutator::edit_token(std::string_view line, Random& random) const {
  const std::vector<std::string_view> tokens = tokens_of(line);
  size_t index = random.below(tokens.size());
  // A wrong mark is only ever a syntax error, so words get more of the edits.
  if (class_of(tokens[index]) == ',') index = random.below(tokens.size());
  const std::string_view token = tokens[index];
  const size_t at = token.data() - line.data();
  std::string edited(line);
  switch (random.below(10)) {
    case 0: return edited.erase(at, token.size());
    case 1: return edited.insert(at, token);
    case 2:
      return edited.insert(at + token.size(),
                           (class_of(token) == '.' ? "" : ", ") + replacement_for(token, random));
    case 3: {
      const std::string_view later = tokens[index + random.below(tokens.size() - index)];
      return edited.replace(later.data() - line.data(), later.size(), token).replace(at, token.size(), later);
    }
    default: return edited.replace(at, token.size(), replacement_for(token, random));
  }
}

Mutant Mutator::mutate(Random& random) const {
  for (;;) {
    const std::string_view line = random.pick(random.one_in(3) ? lines_ : random.pick(kinds_of_line_));
    const size_t kind = random.below(20);
    const std::string edited = kind == 0   ? ""
                               : kind == 1 ? fmt::format("{}\n{}", line, line)
                               : kind == 2 ? fmt::format("{}\n{}", random.pick(lines_), line)
                               : kind < 6  ? edit_character(line, random)
                                           : edit_token(line, random);
    if (edited == line) continue;
    return {std::string(text_).replace(line.data() - text_.data(), line.size(), edited),
            fmt::format("{}  =>  {}", line, edited)};
  }
}

}  // namespace warploom::agreement

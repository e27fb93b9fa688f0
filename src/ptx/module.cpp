#include "ptx/module.hpp"

#include <algorithm>

namespace warploom::ptx {
namespace {

template <typename T>
void append(Module& module, Item::Kind kind, std::vector<T>& all, T value) {
  module.items.push_back({kind, static_cast<uint32_t>(all.size())});
  all.push_back(std::move(value));
}

/// Cuts the final number off `text`, as `Name` describes, and returns it.
uint32_t cut_number(std::string_view& text) {
  const size_t earliest = std::max<size_t>(text.size(), 10) - 9;
  size_t start = text.size();
  while (start > earliest && text[start - 1] >= '0' && text[start - 1] <= '9') --start;
  if (start == text.size()) return Name::no_number;
  while (start + 1 < text.size() && text[start] == '0') ++start;
  uint32_t number = 0;
  for (const char digit : text.substr(start)) number = number * 10 + (digit - '0');
  text = text.substr(0, start);
  return number;
}

}  // namespace

bool Mnemonic::has(std::string_view modifier) const {
  return std::find(modifiers.begin(), modifiers.end(), modifier) != modifiers.end();
}

Module::Module() { words_.intern(""); }

void Module::add(Variable variable) { append(*this, Item::Kind::variable, variables, std::move(variable)); }
void Module::add(Function function) { append(*this, Item::Kind::function, functions, std::move(function)); }
void Module::add(SourceFile file) { append(*this, Item::Kind::file, files, file); }
void Module::add(Section section) { append(*this, Item::Kind::section, sections, std::move(section)); }
void Module::add(Alias alias) { append(*this, Item::Kind::alias, aliases, alias); }
void Module::add(Pragma pragma) { append(*this, Item::Kind::pragma, pragmas, std::move(pragma)); }
void Module::add_comment(std::string_view text) { append(*this, Item::Kind::comment, comments, keep(text)); }

Name Module::name(std::string_view text) {
  const uint32_t number = cut_number(text);
  if (text.size() >= sizeof(uint64_t)) return {words_.intern(text), number};
  uint64_t key = text.size();
  for (const char character : text) key = key << 8 | static_cast<uint8_t>(character);
  ShortStem& recent = short_stems_[key % short_stems_.size()];
  if (recent.key != key) recent = {key, words_.intern(text)};
  return {recent.stem, number};
}

Name Module::find_name(std::string_view text) const {
  const uint32_t number = cut_number(text);
  const WordId stem = words_.find(text);
  return stem == Interner::absent ? Name{} : Name{stem, number};
}

std::string Module::text(Name name) const {
  std::string result(words_[name.stem]);
  if (name.has_number()) result += std::to_string(name.number);
  return result;
}

MnemonicId Module::mnemonic(std::string_view dotted) {
  const MnemonicId id = spellings_.intern(dotted);
  if (id < mnemonics_.size()) return id;
  const std::string_view whole = spellings_[id];
  std::vector<std::string_view> modifiers;
  for (size_t dot = whole.find('.'); dot != std::string_view::npos;) {
    const size_t next = whole.find('.', dot + 1);
    modifiers.push_back(whole.substr(dot + 1, next - dot - 1));
    dot = next;
  }
  mnemonics_.push_back({whole, whole.substr(0, whole.find('.')), arena_.copy<std::string_view>(modifiers)});
  return id;
}

Operand Module::component(std::string_view vector, std::string_view suffix) {
  Operand operand = named(name(vector));
  operand.suffix = word(suffix);
  return operand;
}

const Function* Module::find_function(std::string_view text) const {
  const Name wanted = find_name(text);
  const Function* found = nullptr;
  for (const Function& function : functions) {
    if (function.name == wanted && (found == nullptr || function.has_body)) found = &function;
  }
  return found;
}

}  // namespace warploom::ptx

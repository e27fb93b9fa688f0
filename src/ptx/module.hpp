#pragma once

#include <compare>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ptx/function.hpp"
#include "ptx/storage.hpp"

// A PTX module as data: its syntax, with no name resolved and no instruction judged. To build one:
//
//   Module module;
//   module.version = {8, 0};
//   module.targets = {{"sm_90a"}};
//   module.address_size = 64;
//   const Name r = module.name("%r");
//   Function kernel{.name = module.name("kernel"), .is_kernel = true, .has_body = true};
//   kernel.add(module.instruction("add.s32", {named(r.numbered(1)), named(r.numbered(0)), integer(4)}));
//   kernel.declare_first({.name = r, .type = Type::b32, .range = 2});
//   module.add(std::move(kernel));

namespace warploom::ptx {

struct Version {
  int major = 0;
  int minor = 0;

  auto operator<=>(const Version&) const = default;
};

/// The newest PTX ISA that Warploom knows.
inline constexpr Version newest_version{9, 0};

/// One distinct dotted spelling: `ld.shared::cta.f32` is `ld` with `shared::cta` and `f32`.
struct Mnemonic {
  std::string_view text;
  std::string_view opcode;
  std::span<const std::string_view> modifiers;

  bool has(std::string_view modifier) const;
};

/// One word of `.target`: `sm_90a`, `debug`, `texmode_independent`.
struct TargetWord {
  std::string text;
  Position position;
};

/// `.file index "name" [, timestamp, size]`. The name is as written, without its quotes.
struct SourceFile {
  uint32_t index = 0;
  std::string_view name;
  std::optional<std::array<uint64_t, 2>> timestamp_and_size;
  Position position;
};

/// `.section .debug_info { ... }`. The name of a section, here and among the data, keeps its dot.
struct Section {
  /// `.b8 1, 2, 3`; or, where `type` is `none`, a label, which is the one value.
  struct Line {
    Type type = Type::none;
    std::span<const Operand> values;
  };
  Name name;
  std::vector<Line> lines;
  Position position;
};

/// `.alias name, aliasee;`
struct Alias {
  Name name;
  Name aliasee;
  Position position;
};

/// Anything at module scope after the header. `index` is into the module's vector of that kind.
struct Item {
  enum class Kind : uint8_t { variable, function, file, section, alias, pragma, comment };

  Kind kind = Kind::function;
  uint32_t index = 0;
};

/// Owns every string and operand that its parts refer to. Moving it keeps them valid; it cannot be copied.
class Module {
 public:
  Module();

  std::optional<Version> version;
  std::vector<TargetWord> targets;
  std::optional<uint32_t> address_size;
  Position version_position;
  Position address_size_position;

  std::vector<Item> items;  ///< in the order of the text
  std::vector<Variable> variables;
  std::vector<Function> functions;  ///< a declaration and its later definition are two
  std::vector<SourceFile> files;
  std::vector<Section> sections;
  std::vector<Alias> aliases;
  std::vector<Pragma> pragmas;
  std::vector<std::string_view> comments;

  void add(Variable variable);
  void add(Function function);
  void add(SourceFile file);
  void add(Section section);
  void add(Alias alias);
  void add(Pragma pragma);
  void add_comment(std::string_view text);

  // Names.
  Name name(std::string_view text);
  /// The name with this text, or the empty name if the module has no such stem.
  Name find_name(std::string_view text) const;
  std::string text(Name name) const;
  WordId word(std::string_view text) { return words_.intern(text); }
  std::string_view text(WordId word) const { return words_[word]; }
  uint32_t word_count() const { return words_.size(); }

  // Mnemonics.
  MnemonicId mnemonic(std::string_view dotted);
  std::span<const Mnemonic> mnemonics() const { return mnemonics_; }
  const Mnemonic& mnemonic_of(const Instruction& instruction) const {
    return mnemonics_[instruction.mnemonic];
  }

  // Copies that live as long as the module.
  std::string_view keep(std::string_view text) { return arena_.copy(text); }
  std::span<const Operand> keep(std::span<const Operand> operands) { return arena_.copy(operands); }
  const Operand* keep(const Operand& operand) { return keep({&operand, 1}).data(); }

  /// An operand of a kind that has elements, such as `{a, b}`.
  Operand group(Operand::Kind kind, std::span<const Operand> elements) {
    return {.kind = kind, .count = static_cast<uint32_t>(elements.size()), .first = keep(elements).data()};
  }
  Operand vector(std::span<const Operand> elements) { return group(Operand::Kind::vector, elements); }
  /// `%tid.x` from `"%tid"` and `"x"`.
  Operand component(std::string_view vector, std::string_view suffix);

  /// An instruction to give to `Function::add`. A `guard` is `named(p)` or `negated(p)`.
  Instruction instruction(MnemonicId mnemonic, std::span<const Operand> operands,
                          const std::optional<Operand>& guard = {}) {
    return {.mnemonic = mnemonic, .guard = guard ? keep(*guard) : nullptr, .operands = keep(operands)};
  }
  Instruction instruction(std::string_view dotted, std::initializer_list<Operand> operands = {},
                          const std::optional<Operand>& guard = {}) {
    return instruction(mnemonic(dotted), operands, guard);
  }

  /// The definition of the function with this name, else its declaration, else null.
  const Function* find_function(std::string_view text) const;

 private:
  /// Nearly every name is a register with one of a few short stems, and these are found without hashing.
  struct ShortStem {
    uint64_t key = 0;  ///< its length and its characters
    WordId stem = 0;
  };

  Arena arena_;
  std::array<ShortStem, 61> short_stems_{};
  Interner words_;
  Interner spellings_;
  std::vector<Mnemonic> mnemonics_;
};

}  // namespace warploom::ptx

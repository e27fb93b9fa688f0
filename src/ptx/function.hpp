#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "ptx/operand.hpp"
#include "ptx/types.hpp"

namespace warploom::ptx {

/// An index into `Module::mnemonics()`.
using MnemonicId = uint32_t;
/// An index into `Function::scopes`. Scope 0 is the body, which also holds the parameters.
using ScopeId = uint32_t;

struct Instruction {
  MnemonicId mnemonic = 0;
  ScopeId scope = 0;
  Position position;               ///< of the mnemonic
  const Operand* guard = nullptr;  ///< the predicate of `@%p` or `@!%p`, or null
  std::span<const Operand> operands;
};

/// Where a statement stands in a body: in which scope, and before which instruction.
struct Place {
  ScopeId scope = 0;
  uint32_t before = 0;
};

/// One declared name: a register or a range of them, a variable, a parameter. `.reg .b32 a, b;` gives two.
struct Variable {
  Name name;
  Space space = Space::reg;
  Type type = Type::b32;
  Linkage linkage = Linkage::none;
  uint8_t vector = 1;                ///< 2 for `.v2`
  std::optional<uint32_t> range;     ///< 20 for `%r<20>`, which declares `%r0` to `%r19`
  std::optional<uint32_t> align;     ///< `.align`
  std::vector<uint64_t> dimensions;  ///< outermost first; 0 for `[]`
  const Operand* initializer = nullptr;

  /// `.ptr .global .align 16` of a kernel's parameter.
  struct Pointer {
    Space space = Space::none;
    std::optional<uint32_t> align;
  };
  std::optional<Pointer> pointer;
  bool managed = false;                            ///< `.attribute(.managed)`
  std::optional<std::array<uint64_t, 2>> unified;  ///< `.attribute(.unified(a, b))`

  Place place;        ///< within a body
  Position position;  ///< of the name

  /// The size, saturating. An outer `[]` takes its extent from the initializer, and is 0 with none.
  uint64_t bytes() const;
  /// `.align`, or else the size of one element.
  uint32_t alignment() const;
};

struct Label {
  Name name;
  Place place;  ///< `place.before` is the instruction that it marks, or their count at the end
  Position position;
};

/// `.maxntid 256, 1, 1` and its like.
struct TuningDirective {
  Tuning kind = Tuning::maxntid;
  std::vector<uint32_t> values;
  Position position;
};

/// What a function, or a `.callprototype`, takes and gives.
struct Signature {
  std::vector<Variable> results;
  std::vector<Variable> parameters;
  std::vector<TuningDirective> tuning;

  /// The last directive of this kind, or null.
  const TuningDirective* find(Tuning kind) const;
};

/// `name: .callprototype (results) _ (parameters);`
struct Prototype {
  Label label;
  Signature signature;
};

/// `name: .branchtargets a, b;` or `name: .calltargets f, g;`. The shorthand `L<3>` is expanded.
struct TargetList {
  Label label;
  bool calls = false;
  std::span<const Operand> targets;
};

/// `.loc file line column [, function_name label+offset, inlined_at file line column]`
struct SourceLocation {
  struct Point {
    uint32_t file = 0;
    uint32_t line = 0;
    uint32_t column = 0;
  };
  Point point;
  const Operand* function_name = nullptr;  ///< null unless inlined
  Point inlined_at;
  uint32_t before = 0;  ///< it describes the instructions from this one to the next location's
  Position position;
};

/// `.pragma "a", "b";`. The strings are as written, without their quotes.
struct Pragma {
  std::vector<std::string_view> strings;
  Position position;
};

/// A `{ }` block. Scopes are numbered in the order in which they open, so a parent precedes its children.
struct Scope {
  ScopeId parent = 0;
  uint32_t begin = 0;  ///< its first instruction
  uint32_t end = 0;    ///< past its last instruction; not kept for scope 0
  Position position;
};

/// Anything in a body that is not an instruction. `index` is into the function's vector of that kind.
struct Statement {
  enum class Kind : uint8_t {
    open,
    close,
    variable,
    label,
    prototype,
    target_list,
    location,
    pragma,
    comment
  };

  Kind kind = Kind::label;
  uint32_t index = 0;
  uint32_t before = 0;  ///< the instruction that follows it
};

/// An `.entry` or a `.func`.
///
/// The instructions of all nested scopes lie in one array, so that an index is a program counter. Everything
/// else has an array of its own, and `statements` keeps the order of the text. The `add` functions keep these
/// in step.
struct Function {
  Name name;
  bool is_kernel = false;
  bool has_body = false;
  Linkage linkage = Linkage::none;
  Signature signature;
  std::optional<std::array<uint64_t, 2>> unified;  ///< `.attribute(.unified(a, b))`
  std::vector<Pragma> header_pragmas;              ///< those before the body
  Position position;                               ///< of the name
  Position end_position;                           ///< of the closing brace

  std::vector<Instruction> instructions;
  std::vector<Statement> statements;
  std::vector<Scope> scopes = std::vector<Scope>(1);
  std::vector<Variable> variables;
  std::vector<Label> labels;
  std::vector<Prototype> prototypes;
  std::vector<TargetList> target_lists;
  std::vector<SourceLocation> locations;
  std::vector<Pragma> pragmas;
  std::vector<std::string_view> comments;  ///< a generator's, for the printer; the parser keeps none

  ScopeId current_scope = 0;  ///< where `add` puts things

  // Each appends to the body, and fills in the scope and place.
  void add(Instruction instruction) {
    instruction.scope = current_scope;
    instructions.push_back(instruction);
  }
  void add(Variable variable);
  void add(Label label);
  void add(Prototype prototype);
  void add(TargetList list);
  void add(SourceLocation location);
  void add(Pragma pragma);
  /// `text` must live as long as the module: a literal, or from `Module::keep`.
  void add_comment(std::string_view text);
  void open_scope(Position brace = {});
  void close_scope();

  /// Declares a variable at the top of the body, for a generator that counts its registers as it goes.
  void declare_first(Variable variable);

  /// The `.loc` in force at an instruction, or null.
  const SourceLocation* location_of(uint32_t instruction) const;
};

}  // namespace warploom::ptx

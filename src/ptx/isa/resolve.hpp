#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ptx/isa/form.hpp"
#include "ptx/isa/special_registers.hpp"
#include "ptx/module.hpp"

// The meaning of a module's syntax: which form each instruction has, and what each name stands for. Resolving
// never fails. What has no meaning is left null or undefined, and the checker says why.
//
//   const ResolvedModule resolved = resolve(module);
//   const ResolvedFunction& kernel = resolved.functions[0];
//   for (const Reference& reference : kernel.references(pc)) {
//     if (reference.symbol.is_register() && writes(reference.access)) defined.set(reference.symbol.index);
//   }

namespace warploom::ptx {

/// What a name stands for.
struct Symbol {
  /// Each says what `index` is an index into.
  enum class Kind : uint8_t {
    undefined,
    reg,              ///< ResolvedFunction::registers
    special,          ///< the enumeration `Special`
    module_variable,  ///< Module::variables; the definition, where there is also a declaration
    local_variable,   ///< Function::variables
    parameter,        ///< Signature::parameters; one in `.reg` is a `reg`
    result,           ///< Signature::results; likewise
    function,         ///< Module::functions; the definition if there is one, also through an alias
    label,            ///< Function::labels
    target_list,      ///< Function::target_lists
    prototype,        ///< Function::prototypes
  };

  Kind kind = Kind::undefined;
  /// How many registers from `index` on: more than 1 only for the whole of a `.reg .v4` or of `%tid`.
  uint8_t width = 1;
  /// Of a special register: 1 for `%tid.y`, and 3 for `%envreg3`.
  uint8_t component = 0;
  uint32_t index = 0;

  bool is_register() const { return kind == Kind::reg; }
  Special special() const { return static_cast<Special>(index); }
  explicit operator bool() const { return kind != Kind::undefined; }
  bool operator==(const Symbol&) const = default;
};

/// One scalar register. Only those that a function mentions are numbered, so `%r<100000>` costs nothing.
struct Register {
  Name name;
  Type type = Type::none;
  const Variable* declaration = nullptr;
};

/// One name in an instruction: an operand, an element of one, the base of an address, or the guard.
struct Reference {
  static constexpr uint16_t guard = UINT16_MAX;

  const Operand* operand = nullptr;  ///< of kind `name`, `address` or `generic`
  Symbol symbol;
  uint16_t place = 0;  ///< the index of the instruction's operand that holds it, or `guard`
  /// To the register itself, so an address's base is read. It is `read` where the instruction has no form.
  Access access = Access::read;
};

struct ResolvedFunction {
  const Module* module = nullptr;
  const Function* function = nullptr;

  std::vector<const Form*> forms;  ///< of each instruction; null where the table has none for it
  std::vector<Register> registers;
  std::vector<Symbol> parameters;                 ///< of the signature, for a call to bind
  std::vector<Symbol> results;                    ///< likewise
  std::vector<std::vector<Symbol>> target_lists;  ///< the labels or functions of each of the function's

  std::vector<Reference> all_references;
  std::vector<uint32_t> first_reference;  ///< of each instruction, and one past the last

  /// The names of one instruction in the order written, the guard first.
  std::span<const Reference> references(uint32_t instruction) const {
    return {all_references.data() + first_reference[instruction],
            all_references.data() + first_reference[instruction + 1]};
  }
  /// Those of one operand. Constants and sinks have none.
  std::span<const Reference> references(uint32_t instruction, int place) const;
  /// What `operand` names. It must be the very object in the instruction, or among its elements.
  Symbol symbol(uint32_t instruction, const Operand& operand) const;

  /// The declaration of a register, variable, parameter or result; else null.
  const Variable* variable(Symbol symbol) const;
  /// The instruction that a label marks.
  uint32_t destination(Symbol label) const { return function->labels[label.index].place.before; }
};

/// A name that is declared twice in one scope.
struct Redeclaration {
  Name name;
  Position position;
  Position first;
};

/// Refers to its module, which must outlive it and stay where it is.
struct ResolvedModule {
  const Module* module = nullptr;
  std::vector<std::vector<Form>> forms;     ///< of each mnemonic
  std::vector<ResolvedFunction> functions;  ///< of each of the module's
  std::vector<Redeclaration> redeclarations;

  /// The variable or function of this name at module scope, as for an initializer.
  Symbol find(Name name) const;
  /// Where a name that `find` knows is first declared.
  Position first_declared(Name name) const;

  struct Global {
    uint64_t key = 0;  ///< of its name
    Symbol symbol;
    Position first_declared;
  };
  std::vector<Global> globals;  ///< in the order of their keys
};

/// Linear in the module's size. Each distinct mnemonic is decoded once.
ResolvedModule resolve(const Module& module);

}  // namespace warploom::ptx

#pragma once

#include <optional>

#include "emulator/translate/builder.hpp"

namespace warploom::emulator {

using Slots = std::vector<Slot>;

/// Thrown while translating an instruction that is not emulated.
struct NotEmulated {};

/// A handler that works lane by lane, and the width of its one result.
struct Lanewise {
  Handler run = nullptr;
  Width width = Width::word;
};

/// Turns one instruction into ops. The files of `instructions/` each drive it for some operations.
class Translator {
 public:
  Translator(ProgramBuilder& builder, uint32_t routine, uint32_t instruction);

  /// Call last, to complete the results.
  void finish();

  uint32_t index() const { return index_; }
  FunctionLayout& layout() const { return builder.layouts[routine]; }
  ptx::Operation operation() const { return form.operation; }
  ptx::Type type(int index = 0) const { return form.types[index]; }
  bool has(ptx::Modifier modifier) const { return form.has(modifier); }
  ptx::Modifier get(ptx::ModifierGroup group, int nth = 0) const { return form.get(group, nth); }
  bool has_operand(std::string_view role) const { return form.find(role) >= 0; }
  const ptx::Operand& operand(std::string_view role) const { return instruction_.operands[place_of(role)]; }
  ptx::Symbol symbol(const ptx::Operand& operand) const { return function.symbol(index_, operand); }

  /// Whether any register of an operand is counted in one of the FunctionLayout's tallies.
  bool any_register(std::string_view role, const std::vector<uint32_t> FunctionLayout::* property) const;

  // Reading operands. Each slot has the width of its role's type; an address is generic and wide.

  /// A slot for each element of an operand, and two for one of 128 bits. A tensor has its map, then
  /// coordinates.
  Slots sources(std::string_view role) { return sources_at(place_of(role)); }
  Slots sources(std::initializer_list<std::string_view> roles);
  Slot source(std::string_view role) { return sources(role)[0]; }
  Slot source_or(std::string_view role, uint64_t otherwise) {
    return has_operand(role) ? source(role) : word(otherwise);
  }
  /// Those of every operand that is not only written, in order.
  Slots sources();
  Slot value(const ptx::Operand& operand, ptx::Type type);
  /// Of an operand that has to be an integer constant.
  int64_t immediate(std::string_view role) const;
  /// Where an address's base is a parameter of the kernel, its place among them.
  std::optional<uint64_t> parameter_offset(std::string_view role) const;
  /// A `.param` or `.local` variable, or a register.
  Binding binding(const ptx::Operand& operand, ptx::Type type);

  Slot word(uint64_t bits) { return builder.constant(bits, Width::word); }
  Slot wide(uint64_t bits) { return builder.constant(bits, Width::wide); }
  Slot temporary(Width width) { return builder.temporary(width); }
  Width width(Slot slot) const { return builder.program.widths[slot]; }

  // Writing.

  /// Slots for the written operands, in order. A predicate that `d|p` could name is always among them.
  Slots results();
  /// Makes a slot the value of the result at `index`.
  void assign(Slot value, size_t index = 0);

  /// The op stays where it is until the next is emitted.
  Op& emit(Handler handler, const Slots& results, const Slots& sources, unsigned traits = 0);
  /// Emits an op with a temporary result.
  Slot compute(Lanewise handler, const Slots& sources);
  /// Zero-extends or truncates.
  Slot resized(Slot slot, Width width);
  /// A narrow integer, with its word filled as its type has it.
  Slot extended(Slot slot, ptx::Type type);

  /// Reports an instruction that breaks the rules of PTX.
  [[noreturn]] void reject(std::string_view why) const;

  ProgramBuilder& builder;
  const ptx::ResolvedFunction& function;
  const uint32_t routine;
  const ptx::Form& form;

 private:
  /// A variable's address in its state space.
  struct Location {
    ptx::Space space = ptx::Space::none;
    std::optional<Slot> base;
    uint64_t offset = 0;
  };
  /// A result whose register has another width than the instruction's type.
  struct Adjustment {
    Slot from;
    Slot to;
    bool is_signed;
  };

  int place_of(std::string_view role) const;
  Slots sources_at(int place);
  void append_values(Slots& slots, const ptx::Operand& operand, ptx::Type type, bool written);
  Slot destination(Slot reg, ptx::Type type);
  Slot special(ptx::Symbol symbol);
  Location locate(ptx::Symbol symbol);
  Slot address(const ptx::Operand& operand, ptx::AddressSpace space);
  Slot register_slot(uint32_t index) const { return builder.layouts[routine].registers[index]; }

  const uint32_t index_;
  const ptx::Instruction& instruction_;
  const size_t first_op_;
  Slot guard_ = Program::always;
  LaneMask guard_flip_ = 0;
  std::optional<Slot> last_temporary_;  ///< What the last op computed, if nothing else has it.
  std::optional<Slots> results_;
  std::vector<Adjustment> adjustments_;
};

}  // namespace warploom::emulator

#include "emulator/translate/origins.hpp"

#include <algorithm>

namespace warploom::emulator {
namespace {

using ptx::Operation;
using ptx::Reference;
using ptx::Symbol;

struct Origin {
  enum class Kind : uint8_t { unseen, number, variable, mixed };

  Kind kind = Kind::unseen;
  Symbol variable;

  bool operator==(const Origin&) const = default;
};
using Kind = Origin::Kind;

/// Whether an address in this operand comes out as the result, moved by a number.
bool passes_address(const ptx::Form* form, const Reference& source) {
  if (form == nullptr) return false;
  switch (form->operation) {
    case Operation::add: return true;
    case Operation::mov:
    case Operation::cvt:
    case Operation::sub: return source.place == 1;
    case Operation::mad_lo:
    case Operation::mad_wide: return source.place == 3;
    default: return false;
  }
}

Origin result_of(const ptx::ResolvedFunction& function, uint32_t instruction,
                 const std::vector<Origin>& registers) {
  Origin result{Kind::number};
  for (const Reference& source : function.references(instruction)) {
    if (!reads(source.access) || source.place == Reference::guard ||
        source.operand->kind == ptx::Operand::Kind::address)
      continue;
    const Origin origin = source.symbol.is_register() ? registers[source.symbol.index]
                          : function.variable(source.symbol) != nullptr
                              ? Origin{Kind::variable, source.symbol}
                              : Origin{Kind::number};
    if (origin.kind == Kind::unseen) return {};
    if (origin.kind == Kind::number) continue;
    const bool whole =
        function.references(instruction, 0).size() == 1 &&
        function.function->instructions[instruction].operands[source.place].kind == ptx::Operand::Kind::name;
    const bool kept =
        result.kind == Kind::number && whole && passes_address(function.forms[instruction], source);
    result = kept ? origin : Origin{Kind::mixed};
  }
  return result;
}

/// Calls `visit` with each register that an instruction writes.
template <typename Visitor>
void each_result(std::span<const Reference> references, Visitor visit) {
  for (const Reference& result : references) {
    if (!result.symbol.is_register() || !writes(result.access)) continue;
    for (uint32_t part = 0; part < result.symbol.width; ++part) visit(result.symbol.index + part);
  }
}

/// Returns whether anything changed.
bool propagate(const ptx::ResolvedFunction& function, std::vector<Origin>& registers) {
  bool changed = false;
  for (uint32_t instruction = 0; instruction < function.forms.size(); ++instruction) {
    const Origin result = result_of(function, instruction, registers);
    if (result.kind == Kind::unseen) continue;
    each_result(function.references(instruction), [&](uint32_t index) {
      Origin& held = registers[index];
      if (held == result || held.kind == Kind::mixed) return;
      held = held.kind == Kind::unseen ? result : Origin{Kind::mixed};
      changed = true;
    });
  }
  return changed;
}

}  // namespace

std::vector<Symbol> origins_of(const ptx::ResolvedFunction& function) {
  // Giving up keeps the time linear, and only leaves accesses unchecked.
  constexpr int most_passes = 16;
  std::vector<Origin> registers(function.registers.size(), {Kind::number});
  each_result(function.all_references, [&](uint32_t index) { registers[index] = {}; });
  for (const Symbol parameter : function.parameters) {
    if (parameter.is_register()) registers[parameter.index] = {Kind::number};
  }
  std::vector<Symbol> origins(registers.size());
  for (int passes = 1; propagate(function, registers); ++passes) {
    if (passes == most_passes) return origins;
  }
  std::ranges::transform(registers, origins.begin(), &Origin::variable);
  return origins;
}

}  // namespace warploom::emulator

#include "check/legality/site.hpp"

#include "check/legality/types.hpp"
#include "ptx/printer.hpp"

namespace warploom::legality {

ptx::Type Site::type_of(ptx::Symbol symbol) const {
  if (symbol.is_register()) return function.registers[symbol.index].type;
  if (symbol.kind == ptx::Symbol::Kind::special) return ptx::special_registers()[symbol.index].type;
  const ptx::Variable* variable = function.variable(symbol);
  return variable == nullptr ? ptx::Type::none : variable->type;
}

bool Site::is_vector(ptx::Symbol symbol) const {
  if (symbol.kind == ptx::Symbol::Kind::special) return ptx::special_registers()[symbol.index].vector > 1;
  return symbol.is_register() && function.variable(symbol)->vector > 1;
}

const ptx::Operand* Site::operand(std::string_view role) const {
  const int place = form.find(role);
  return place < 0 ? nullptr : &instruction.operands[place];
}

void Site::require(std::string_view needs, std::string_view feature, Position position) {
  const ptx::Requirement requirement = ptx::Requirement::parse(needs);
  needs_ &= requirement;
  context.require(requirement, feature, position);
}

Finding Site::refuse(const ptx::Role& role, const ptx::Operand& operand, std::string_view complaint,
                     std::string_view code) const {
  return context.error(operand.position, code, "operand {} of '{}' {}", role.name, mnemonic(), complaint)
      .with("instruction", mnemonic())
      .with("operand", role.name);
}

Finding Site::refuse_value(const ptx::Role& role, const ptx::Operand& operand,
                           std::string_view allowed) const {
  return refuse(role, operand, fmt::format("must be {}, not {}", allowed, operand.value),
                "immediate-out-of-range")
      .with("allowed", allowed)
      .with("found", operand.value);
}

void Site::refuse_type(const ptx::Role& role, const ptx::Operand& operand, ptx::Type expected,
                       std::string_view found) const {
  const std::string wanted =
      "." + std::string(name_of(is_fundamental(expected) ? expected : bits_type(bits_of(expected))));
  const std::string subject =
      operand.has_elements() ? "its vector" : "'" + ptx::print(context.module, operand) + "'";
  refuse(role, operand,
         fmt::format("must be {}{}, but {} is {}", wanted, role.has(ptx::Role::wider) ? " or wider" : "",
                     subject, found),
         "type-mismatch")
      .with("expected", wanted)
      .with("found", found);
}

void Site::refuse_type(const ptx::Role& role, const ptx::Operand& operand, ptx::Type expected,
                       ptx::Type found) const {
  refuse_type(role, operand, expected, "." + std::string(name_of(found)));
}

}  // namespace warploom::legality

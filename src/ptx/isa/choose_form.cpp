#include "ptx/isa/choose_form.hpp"

#include <algorithm>

namespace warploom::ptx {
namespace {

/// The cost of an operand of the wrong kind. A wrong size or value costs 1, so that the form which is nearly
/// right is the one that the checker speaks of.
constexpr int wrong_kind = 4;

int misfit(const Role& role, const Operand& operand, const Symbol symbol, Type type) {
  using enum Operand::Kind;
  const bool is_list = operand.kind == list;
  switch (role.kind) {
    case Role::Kind::address: return operand.kind == address ? 0 : wrong_kind;
    case Role::Kind::list: return is_list ? 0 : wrong_kind;
    case Role::Kind::constant:
      return operand.kind != integer ? wrong_kind : role.allows(operand.value) ? 0 : 1;
    case Role::Kind::value: break;
    default: return is_list ? wrong_kind : 0;
  }
  if (operand.kind == address) return wrong_kind;
  const uint32_t count = operand.kind == vector ? operand.count : symbol.width > 1 ? symbol.width : 0;
  if (count != role.count)
    return count + role.count == 1 ? 1 : count == 0 || role.count == 0 ? wrong_kind : 2;
  return symbol.is_register() && !role.has(Role::wider) && bits_of(type) != bits_of(role.type) && count == 0
             ? 1
             : 0;
}

}  // namespace

const Form* choose_form(std::span<const Form> forms, std::span<const Operand> operands,
                        std::span<const Reference> references, std::span<const Register> registers) {
  const Form* best = nullptr;
  int least = INT32_MAX;
  for (const Form& form : forms) {
    if (form.roles.size() != operands.size()) continue;
    if (forms.size() == 1) return &form;
    int cost = 0;
    auto reference = references.begin();
    for (size_t i = 0; i < operands.size(); ++i) {
      Symbol symbol;
      if (operands[i].kind == Operand::Kind::name) {
        reference = std::ranges::find(reference, references.end(), &operands[i], &Reference::operand);
        symbol = reference->symbol;
      }
      cost += misfit(form.roles[i], operands[i], symbol,
                     symbol.is_register() ? registers[symbol.index].type : Type::none);
    }
    if (cost == 0) return &form;
    if (cost < least) {
      least = cost;
      best = &form;
    }
  }
  return best;
}

}  // namespace warploom::ptx

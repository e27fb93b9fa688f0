#include <algorithm>

#include "check/legality/site.hpp"
#include "check/legality/types.hpp"
#include "ptx/printer.hpp"

namespace warploom::legality {
namespace {

using Kind = ptx::Operand::Kind;
using ptx::Operand;
using ptx::Signature;
using ptx::Symbol;
using ptx::Variable;

/// ".b32", or ".align 8 .b8[16]" where more than the type matters.
std::string describe(const Variable& variable) {
  std::string text = variable.align ? fmt::format(".align {} ", *variable.align) : "";
  if (variable.vector > 1) text += fmt::format(".v{} ", variable.vector);
  text += "." + std::string(name_of(variable.type));
  for (const uint64_t extent : variable.dimensions) text += extent == 0 ? "[]" : fmt::format("[{}]", extent);
  return text;
}

bool can_pass(const Variable& actual, const Variable& formal) {
  if (actual.dimensions.empty() != formal.dimensions.empty()) return false;
  if (actual.space != ptx::Space::reg && actual.alignment() != formal.alignment()) return false;
  if (!formal.dimensions.empty()) return formal.bytes() == 0 || formal.bytes() == actual.bytes();
  return actual.vector == formal.vector && fits(formal.type, actual.type);
}

class CallCheck {
 public:
  explicit CallCheck(Site& site) : site_(site), module_(site.context.module) {}

  void run() {
    for (size_t place = 0; place < site_.form.roles.size(); ++place) {
      const Operand& operand = site_.instruction.operands[place];
      const bool is_list = site_.form.roles[place].kind == ptx::Role::Kind::list;
      if (operand.kind != (is_list ? Kind::list : Kind::name) || (!is_list && !is_plain_name(operand))) {
        return refuse(operand, "a call is written 'call (result), function, (arguments)'");
      }
    }
    const Operand& callee = *site_.operand("callee");
    const Operand* targets = site_.operand("targets");
    if (targets != nullptr) return check_indirect(callee, *targets);
    const Symbol symbol = site_.symbol(callee);
    if (symbol.is_register())
      return refuse(callee, "an indirect call needs the label of a .callprototype or .calltargets last");
    if (symbol.kind != Symbol::Kind::function || module_.functions[symbol.index].is_kernel) {
      return refuse(callee, fmt::format("'{}' is not a .func", site_.context.text(callee.name)));
    }
    check_against(module_.functions[symbol.index].signature);
  }

 private:
  void refuse(const Operand& operand, std::string_view message) {
    site_.context.error(operand.position, "invalid-call", "{}", message);
  }

  void check_indirect(const Operand& callee, const Operand& targets) {
    const Symbol pointer = site_.symbol(callee);
    const ptx::Type type = site_.type_of(pointer);
    if (!pointer.is_register() || (!fits(ptx::Type::u64, type) && !fits(ptx::Type::u32, type))) {
      return refuse(callee, "an indirect call goes through an integer register");
    }
    const Symbol symbol = site_.symbol(targets);
    const ptx::Function& function = *site_.function.function;
    if (symbol.kind == Symbol::Kind::prototype)
      return check_against(function.prototypes[symbol.index].signature);
    if (symbol.kind == Symbol::Kind::target_list && function.target_lists[symbol.index].calls) {
      const std::vector<Symbol>& callees = site_.function.target_lists[symbol.index];
      if (!callees.empty() && callees.front().kind == Symbol::Kind::function) {
        check_against(module_.functions[callees.front().index].signature);
      }
      return;
    }
    const Variable* table = site_.function.variable(symbol);
    if (table == nullptr || table->initializer == nullptr) {
      refuse(targets, "an indirect call ends with a .callprototype, a .calltargets or a table of functions");
    }
  }

  void check_against(const Signature& signature) {
    check_list("results", signature.results);
    check_list("arguments", signature.parameters);
  }

  void check_list(std::string_view role, std::span<const Variable> formals) {
    const Operand* list = site_.operand(role);
    const std::span<const Operand> actuals = list != nullptr ? list->elements() : std::span<const Operand>();
    // A last parameter with no size holds a variable argument list, which a list may end without.
    const bool omits_rest =
        list != nullptr && actuals.size() + 1 == formals.size() && formals.back().bytes() == 0;
    if (actuals.size() != formals.size() && !omits_rest) {
      site_.context
          .error(list != nullptr ? list->position : site_.instruction.position, "invalid-call",
                 "the callee has {} {}, but the call has {}", formals.size(),
                 role.substr(0, role.size() - (formals.size() == 1 ? 1 : 0)), actuals.size())
          .with("expected", static_cast<int64_t>(formals.size()))
          .with("found", static_cast<int64_t>(actuals.size()));
      return;
    }
    for (size_t i = 0; i < actuals.size(); ++i) check_actual(actuals[i], formals[i], role == "results");
  }

  void check_actual(const Operand& actual, const Variable& formal, bool is_result) {
    if (actual.kind == Kind::sink && is_result) return;
    if (actual.is_constant() && !is_result) {
      const bool is_right_kind =
          actual.kind == Kind::integer ? !is_float(formal.type) : !is_integer(formal.type);
      if (!is_right_kind || !formal.dimensions.empty())
        refuse_type(actual, formal, "a constant of another kind");
      return;
    }
    const Symbol symbol = site_.symbol(actual);
    const Variable* variable = site_.function.variable(symbol);
    const bool is_own_parameter =
        symbol.kind == Symbol::Kind::local_variable && variable->space == ptx::Space::param;
    if (!is_plain_name(actual) || (!symbol.is_register() && !is_own_parameter)) {
      refuse(actual,
             "a call passes registers, constants, and .param variables that the caller's body declares");
    } else if (!can_pass(*variable, formal)) {
      refuse_type(actual, formal, describe(*variable));
    }
  }

  void refuse_type(const Operand& actual, const Variable& formal, std::string_view found) {
    const std::string expected = describe(formal);
    site_.context
        .error(actual.position, "type-mismatch", "the callee has {} here, but '{}' is {}", expected,
               ptx::print(module_, actual), found)
        .with("expected", expected)
        .with("found", found);
  }

  Site& site_;
  const ptx::Module& module_;
};

}  // namespace

void check_call(Site& site) { CallCheck(site).run(); }

}  // namespace warploom::legality

#pragma once

#include "check/legality/context.hpp"

namespace warploom::legality {

/// One instruction that has a form.
class Site {
 public:
  Site(Context& context, const ptx::ResolvedFunction& function, uint32_t index, ptx::Requirement& needs)
      : context(context),
        function(function),
        instruction(function.function->instructions[index]),
        form(*function.forms[index]),
        references_(function.references(index)),
        needs_(needs) {}

  Context& context;
  const ptx::ResolvedFunction& function;
  const ptx::Instruction& instruction;
  const ptx::Form& form;

  /// What an operand or element names; nothing for one that has no name. Asking in order is quickest.
  ptx::Symbol symbol(const ptx::Operand& operand) {
    if (operand.has_elements() || !operand.name) return {};
    while (references_[cursor_].operand != &operand)
      cursor_ = cursor_ + 1 == references_.size() ? 0 : cursor_ + 1;
    return references_[cursor_].symbol;
  }
  /// Of a register, a special register or a variable; else `none`.
  ptx::Type type_of(ptx::Symbol symbol) const;
  /// Whether it is, or is an element of, a vector register.
  bool is_vector(ptx::Symbol symbol) const;
  /// The operand with this role, or null.
  const ptx::Operand* operand(std::string_view role) const;
  std::string_view mnemonic() const { return context.module.mnemonic_of(instruction).text; }

  /// For something that an operand, not the mnemonic, brings in.
  void require(std::string_view needs, std::string_view feature, Position position);

  /// Reports "operand ROLE of 'MNEMONIC' COMPLAINT".
  Finding refuse(const ptx::Role& role, const ptx::Operand& operand, std::string_view complaint,
                 std::string_view code = "illegal-operand") const;
  Finding refuse_value(const ptx::Role& role, const ptx::Operand& operand, std::string_view allowed) const;
  /// `found` is a type with its dot, or words such as "an integer".
  void refuse_type(const ptx::Role& role, const ptx::Operand& operand, ptx::Type expected,
                   std::string_view found) const;
  void refuse_type(const ptx::Role& role, const ptx::Operand& operand, ptx::Type expected,
                   ptx::Type found) const;

 private:
  std::span<const ptx::Reference> references_;
  size_t cursor_ = 0;
  ptx::Requirement& needs_;
};

/// A name with nothing around it: no `!`, `-`, suffix or offset.
constexpr bool is_plain_name(const ptx::Operand& operand) {
  return operand.kind == ptx::Operand::Kind::name && !operand.negated && !operand.minus &&
         operand.suffix == 0 && operand.value == 0;
}

/// The one rule that can be applied where a name is undefined.
void check_fragment_sizes(Site& site);

// The rules about operands, by the kind of their role.
void check_value(Site& site, const ptx::Role& role, const ptx::Operand& operand);
void check_vector(Site& site, const ptx::Role& role, const ptx::Operand& operand);
void check_constant(Site& site, const ptx::Role& role, const ptx::Operand& operand);
void check_address(Site& site, const ptx::Role& role, const ptx::Operand& operand);
void check_tensor(Site& site, const ptx::Role& role, const ptx::Operand& operand);
void check_image(Site& site, const ptx::Role& role, const ptx::Operand& operand);
/// A variable that stands for its address, as in `mov` and `cvta`.
void check_address_of(Site& site, const ptx::Role& role, const ptx::Operand& operand);
void check_call(Site& site);

/// The few rules that the instruction table has no notation for.
void check_particulars(Site& site);

}  // namespace warploom::legality

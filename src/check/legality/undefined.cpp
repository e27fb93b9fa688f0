#include "check/legality/undefined.hpp"

#include "check/legality/suggest.hpp"

namespace warploom::legality {
namespace {

using ptx::Role;

/// Spelling is compared with this many declarations of each kind, at most.
constexpr size_t most_candidates = 2000;

template <typename T>
std::span<const T> candidates(const std::vector<T>& all) {
  return std::span(all).first(std::min(all.size(), most_candidates));
}

/// The widest `%r<N>` that the name would be in, were N large enough.
const ptx::Variable* find_range(const ptx::Function& function, ptx::Name name) {
  const ptx::Variable* widest = nullptr;
  for (const ptx::Variable& variable : candidates(function.variables)) {
    if (variable.range && variable.name.stem == name.stem && name.has_number() &&
        (widest == nullptr || variable.range > widest->range)) {
      widest = &variable;
    }
  }
  return widest;
}

/// Where the name is declared out of sight, or else what is spelt like it.
std::string advise(const Context& context, const ptx::Function& function, ptx::Name name, bool is_label) {
  const std::string text = context.text(name);
  Suggester suggester(text);
  std::optional<Position> hidden;
  const auto consider = [&](const auto& declarations) {
    for (const auto& declaration : candidates(declarations)) {
      if (declaration.name == name && !hidden) hidden = declaration.position;
      suggester.consider(context.text(declaration.name));
    }
  };
  if (is_label) {
    consider(function.labels);
  } else {
    consider(function.variables);
    consider(function.signature.parameters);
    consider(function.signature.results);
    consider(context.module.variables);
    consider(context.module.functions);
    for (const ptx::SpecialRegister& special : ptx::special_registers()) suggester.consider(special.name);
  }
  if (!hidden) return suggester.advice();
  return fmt::format("; the one on line {} is {}in another scope", hidden->line,
                     is_label ? "" : "declared later or ");
}

}  // namespace

void report_undefined(Context& context, const ptx::Function& function, const Role& role,
                      const ptx::Operand& operand, bool thorough) {
  const std::string name = context.text(operand.name);
  const ptx::Variable* range = find_range(function, operand.name);
  if (range != nullptr && operand.name.number >= *range->range) {
    const std::string stem = context.text(range->name);
    context
        .error(operand.position,
               role.has(Role::fragment) ? "register-decl-inconsistent" : "undefined-register",
               "'{}' is past the end of '{}<{}>' on line {}; declare '{}<{}>'", name, stem, *range->range,
               range->position.line, stem, operand.name.number + 1)
        .with("name", name)
        .with("declared", *range->range);
    return;
  }
  if (context.is_from_the_future() && role.has(Role::special) && name.starts_with('%') && range == nullptr) {
    ++context.verdict.unchecked;
    context
        .error(operand.position, "unchecked-instruction",
               "'{}' is not declared, and is taken for a special register of a newer PTX", name)
        .with("name", name)
        .as_warning();
    return;
  }
  const bool is_label = role.kind == Role::Kind::label || role.kind == Role::Kind::targets;
  const bool is_register =
      name.starts_with('%') || (role.kind == Role::Kind::value && !role.has(Role::symbol));
  const std::string_view what = is_label ? "label" : is_register ? "register" : "symbol";
  context
      .error(operand.position, "undefined-" + std::string(what), "undefined {} '{}'{}", what, name,
             thorough ? advise(context, function, operand.name, is_label) : "")
      .with("name", name);
}

}  // namespace warploom::legality

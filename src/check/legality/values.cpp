#include <algorithm>

#include "check/legality/site.hpp"
#include "check/legality/suggest.hpp"
#include "check/legality/types.hpp"
#include "ptx/isa/notation.hpp"

// Operands that are values: registers, constants and vectors of them. `ptxas` is laxer where an operand takes
// its type from the mnemonic than where the type is fixed, and laxer again inside braces.

namespace warploom::legality {
namespace {

using Kind = ptx::Operand::Kind;
using ptx::Operand;
using ptx::Role;
using ptx::Symbol;
using ptx::Type;

bool is_lax(const Role& role) { return !role.has(Role::fixed_type); }

bool kind_fits(const Role& role, Type found) {
  const bool counts_as_integer =
      found == Type::f16x2 && is_lax(role) &&
      (is_integer(role.type) || role.type == Type::u16x2 || role.type == Type::s16x2);
  return same_kind(role.type, found) || counts_as_integer;
}

bool register_fits(const Role& role, Type found) {
  if (role.type == found) return true;
  if (found == Type::pred) return role.type == Type::b32 && !is_lax(role);
  if (role.type == Type::pred) return found == Type::f16x2 && is_lax(role);
  const int expected = bits_of(role.type);
  return kind_fits(role, found) &&
         (role.has(Role::wider) ? bits_of(found) >= expected : bits_of(found) == expected);
}

/// "4, 8 or 16", or "from 24 to 256 in steps of 8".
std::string describe_values(std::string_view values) {
  std::vector<std::string> parts;
  while (!values.empty()) {
    std::string_view step = ptx::take_until(values, "|");
    std::string_view high = ptx::take_until(step, "/");
    const std::string_view low = ptx::take_until(high, "..");
    if (high.empty()) {
      parts.emplace_back(low);
    } else {
      parts.push_back(fmt::format("from {} to {}{}{}", low, high, step.empty() ? "" : " in steps of ", step));
    }
  }
  return either(parts);
}

void check_range(Site& site, const Role& role, const Operand& operand) {
  if (operand.kind != Kind::integer || role.allows(operand.value)) return;
  const Finding finding = site.refuse_value(role, operand, describe_values(role.values));
  // Of a barrier's operands, ptxas reads the low 32 bits alone.
  if (site.form.name.starts_with("bar") && role.allows(static_cast<uint32_t>(operand.value)))
    finding.as_warning();
}

std::string_view describe_literal(const Operand& operand) {
  return operand.kind == Kind::integer ? "an integer"
         : operand.kind == Kind::f32   ? "a 32-bit float"
                                       : "a 64-bit float";
}

void check_literal(Site& site, const Role& role, const Operand& operand) {
  if (writes(role.access) || (role.has(Role::only_register) && operand.kind == Kind::integer)) {
    site.refuse(role, operand, "must be a register, not a constant");
  } else if (!literal_fits(role.type, operand.kind)) {
    site.refuse_type(role, operand, role.type, describe_literal(operand));
  } else {
    check_range(site, role, operand);
  }
}

void require_special(Site& site, const Operand& operand, Symbol symbol) {
  const std::string_view needs = ptx::special_registers()[symbol.index].needs;
  if (!needs.empty()) site.require(needs, site.context.text(operand.name), operand.position);
}

/// The oldest special registers were once narrower, and can still be read so.
bool special_fits(const Role& role, Symbol symbol, Type type) {
  const bool was_narrower =
      symbol.special() <= ptx::Special::nctaid || symbol.special() == ptx::Special::gridid;
  return register_fits(role, type) ||
         (was_narrower && is_integer_or_bits(role.type) && bits_of(role.type) < bits_of(type));
}

/// Checks what may stand around a name: `!`, `-`, a suffix and an offset.
bool check_decorations(Site& site, const Role& role, const Operand& operand, Symbol symbol) {
  std::string complaint;
  if (operand.negated && (role.type != Type::pred || writes(role.access))) {
    complaint = "cannot have '!', which negates a predicate that is read";
  } else if (operand.minus && !role.has(Role::minus)) {
    complaint = "cannot have '-'; negate it with 'neg' first";
  } else if (operand.value != 0 && writes(role.access)) {
    complaint = "is written, so it cannot have an offset";
  } else if (symbol.width > 1) {
    complaint = "must be a scalar; pick an element of the vector, as with '.x'";
  } else if (operand.suffix != 0 && !role.has(Role::selector) && !site.is_vector(symbol)) {
    complaint = fmt::format("has '.{}', but is not a vector", site.context.module.text(operand.suffix));
  }
  if (!complaint.empty()) site.refuse(role, operand, complaint);
  return complaint.empty();
}

void check_name(Site& site, const Role& role, const Operand& operand) {
  const Symbol symbol = site.symbol(operand);
  if (!check_decorations(site, role, operand, symbol)) return;
  const Type type = site.type_of(symbol);
  if (symbol.is_register()) {
    // The sum of a register and an offset has whatever size is asked of it.
    const bool is_sum = operand.value != 0 && is_lax(role);
    const bool sum_fits = is_sum && (kind_fits(role, type) || (is_float(role.type) && is_float(type)));
    if (!sum_fits && !register_fits(role, type)) site.refuse_type(role, operand, role.type, type);
  } else if (writes(role.access)) {
    site.refuse(role, operand, "is written, so it must be a register");
  } else if (symbol.kind == Symbol::Kind::special) {
    require_special(site, operand, symbol);
    if (!role.has(Role::special) && operand.value == 0) {
      site.refuse(role, operand, "cannot be a special register; copy it to a register with 'mov' first");
    } else if (operand.value == 0 && !special_fits(role, symbol, type)) {
      site.refuse_type(role, operand, role.type, type);
    }
  } else {
    check_address_of(site, role, operand);
  }
}

void check_scalar(Site& site, const Role& role, const Operand& operand) {
  if (operand.kind == Kind::sink) {
    if (!role.has(Role::sink)) site.refuse(role, operand, "cannot be '_'");
  } else if (role.has(Role::only_sink)) {
    site.refuse(role, operand, "must be '_': a barrier in another block returns no state");
  } else if (operand.kind == Kind::name) {
    check_name(site, role, operand);
  } else if (operand.is_constant()) {
    check_literal(site, role, operand);
  } else if (operand.kind == Kind::subscript && role.has(Role::symbol)) {
    check_address_of(site, role, operand);
  } else {
    site.refuse(role, operand,
                operand.kind == Kind::vector ? "must be a scalar, not a vector"
                : writes(role.access)        ? "must be a register"
                                             : "must be a register or a constant");
  }
}

/// Nearly every operand is a plain register of the right type, which needs no other rule.
bool is_simply_right(Site& site, const Role& role, const Operand& operand) {
  if (!is_plain_name(operand) || role.has(Role::only_sink) || role.has(Role::needs_predicate)) return false;
  const Symbol symbol = site.symbol(operand);
  return symbol.is_register() && symbol.width == 1 &&
         fits(role.type, site.function.registers[symbol.index].type);
}

void check_pair(Site& site, const Role& role, const Operand& pair) {
  const Operand& first = pair.elements()[0];
  const Operand& second = pair.elements()[1];
  const bool is_idle = second.kind == Kind::sink && &pair == site.instruction.operands.data();
  if (!role.has(Role::predicate_output) && !is_idle) {
    site.refuse(role, pair, "cannot have a second result after '|'");
  } else if (second.kind == Kind::sink && role.has(Role::needs_predicate)) {
    site.refuse(role, second, "cannot discard its predicate");
  } else if (first.kind == Kind::sink && second.kind == Kind::sink) {
    site.refuse(role, pair, "cannot discard both results");
  } else {
    (role.count == 0 ? check_scalar : check_vector)(site, role, first);
    constexpr uint32_t traits = Role::fixed_type | Role::sink;
    check_scalar(site, {.name = "p", .access = ptx::Access::write, .type = Type::pred, .traits = traits},
                 second);
  }
}

/// The type that a vector's elements have in common.
class ElementTypes {
 public:
  /// False if `type` does not go with the elements before it. Only neighbours are compared.
  bool add(Type type, bool is_literal) {
    // In a vector, a predicate passes for 32 untyped bits.
    const int bits = type == Type::pred ? 32 : bits_of(type);
    const bool agree = last_ == Type::none || last_ == type || is_bits(last_) || is_bits(type) ||
                       (is_integer(last_) && is_integer(type)) ||
                       ((is_literal || last_bits_ == 0) && is_float(last_) && is_float(type) &&
                        last_ != Type::f16x2 && type != Type::f16x2);
    const bool same_size = is_literal || last_bits_ == 0 || bits == last_bits_;
    uniform_ = uniform_ && (last_ == Type::none || last_ == type);
    if (!is_literal && bits_ == 0) bits_ = bits;
    last_ = type;
    last_bits_ = is_literal ? 0 : bits;
    return agree && same_size;
  }

  bool has_register() const { return bits_ != 0; }
  bool is_empty() const { return last_ == Type::none; }
  Type last() const { return last_; }
  Type common() const { return uniform_ ? last_ : bits_type(bits_); }

 private:
  Type last_ = Type::none;
  int last_bits_ = 0;
  int bits_ = 0;
  bool uniform_ = true;
};

/// The type of one element of a vector, or `none` once it has been reported.
Type check_element(Site& site, const Role& role, const Operand& element) {
  if (element.is_constant() && !writes(role.access)) {
    check_range(site, role, element);
    return element.kind == Kind::integer ? Type::s64 : element.kind == Kind::f32 ? Type::f32 : Type::f64;
  }
  const Symbol symbol = site.symbol(element);
  const ptx::Variable* variable = site.function.variable(symbol);
  const bool is_special = symbol.kind == Symbol::Kind::special;
  if (element.kind != Kind::name || element.value != 0 ||
      (!is_special && (variable == nullptr || !variable->dimensions.empty()))) {
    site.refuse(role, element,
                writes(role.access) ? "must hold registers" : "must hold registers or constants");
    return Type::none;
  }
  if (is_special) require_special(site, element, symbol);
  return check_decorations(site, role, element, symbol) ? site.type_of(symbol) : Type::none;
}

bool vector_fits(const Role& role, Type found) {
  const bool integers_as_floats = is_lax(role) && is_integer(found) &&
                                  (role.type == Type::f32 || role.type == Type::f64) &&
                                  bits_of(found) == bits_of(role.type);
  return register_fits(role, found) || integers_as_floats;
}

void check_elements(Site& site, const Role& role, const Operand& vector) {
  ElementTypes types;
  const Operand* literal = nullptr;
  for (const Operand& element : vector.elements()) {
    if (element.kind == Kind::sink && role.access == ptx::Access::write) continue;
    const Type before = types.last();
    const Type type = check_element(site, role, element);
    if (type == Type::none) return;
    if (element.is_constant()) literal = &element;
    if (types.add(type, element.is_constant())) continue;
    if (element.is_constant()) return site.refuse_type(role, element, before, describe_literal(element));
    if (!register_fits(role, type)) return site.refuse_type(role, element, role.type, type);
    const std::string expected = "." + std::string(name_of(before));
    const std::string found = "." + std::string(name_of(type));
    site.refuse(role, element, fmt::format("cannot mix {} and {} in one vector", expected, found),
                "type-mismatch")
        .with("expected", expected)
        .with("found", found);
    return;
  }
  if (types.is_empty()) {
    site.refuse(role, vector, "cannot discard every element");
  } else if (!types.has_register()) {
    if (!role.has(Role::fragment) || !is_lax(role)) check_literal(site, role, *literal);
  } else if (literal != nullptr && literal->kind == Kind::integer && is_float(role.type) && is_lax(role) &&
             !role.has(Role::fragment)) {
    site.refuse_type(role, *literal, role.type, describe_literal(*literal));
  } else if (!vector_fits(role, types.common())) {
    site.refuse_type(role, vector, role.type, types.common());
  }
}

void refuse_count(Site& site, const Role& role, const Operand& operand, int64_t count) {
  const bool is_fragment = role.has(Role::fragment);
  const std::string complaint =
      fmt::format("must be {} {}{} in braces, not {}", role.count, is_fragment ? "register" : "value",
                  role.count == 1 ? "" : "s", count == 0 ? "a scalar" : std::to_string(count));
  site.refuse(role, operand, complaint, is_fragment ? "fragment-shape-mismatch" : "vector-size-mismatch")
      .with("expected", role.count)
      .with("actual", std::max<int64_t>(count, 1));
}

}  // namespace

void check_value(Site& site, const Role& role, const Operand& operand) {
  if (is_simply_right(site, role, operand)) return;
  if (operand.kind == Kind::pair) return check_pair(site, role, operand);
  if (role.has(Role::needs_predicate)) {
    site.refuse(role, operand, "must have two results, as in 'd|p'");
  } else if (operand.kind == Kind::vector && operand.count == 1 && role.has(Role::braces)) {
    check_elements(site, role, operand);
  } else if (role.has(Role::any_vector) && (operand.kind == Kind::vector || site.symbol(operand).width > 1)) {
    site.refuse(role, operand, "should be a scalar, not a vector").as_warning();
  } else {
    check_scalar(site, role, operand);
  }
}

void check_vector(Site& site, const Role& role, const Operand& operand) {
  if (operand.kind == Kind::pair) return check_pair(site, role, operand);
  if (operand.kind == Kind::vector) {
    if (operand.count != role.count) return refuse_count(site, role, operand, operand.count);
    return check_elements(site, role, operand);
  }
  const Symbol symbol = site.symbol(operand);
  const int width = operand.kind == Kind::name && symbol.width > 1 ? symbol.width : 0;
  if (role.count == 1 && width == 0 && role.has(Role::braces)) return check_scalar(site, role, operand);
  const bool is_overlooked = role.has(Role::any_vector)
                                 ? operand.kind == Kind::integer || is_integer_or_bits(site.type_of(symbol))
                                 : site.form.operation == ptx::Operation::mov && reads(role.access) &&
                                       operand.is_constant() && literal_fits(role.type, operand.kind);
  if (width == 0 && is_overlooked && reads(role.access)) {
    site.refuse(role, operand, "should be a vector, not a scalar").as_warning();
    return;
  }
  if (width != role.count) return refuse_count(site, role, operand, width);
  if (!symbol.is_register() && !role.has(Role::special)) {
    site.refuse(role, operand, "cannot be a special register; copy it to registers with 'mov' first");
  } else if (!vector_fits(role, site.type_of(symbol))) {
    site.refuse_type(role, operand, role.type, site.type_of(symbol));
  }
}

void check_fragment_sizes(Site& site) {
  for (size_t place = 0; place < site.form.roles.size(); ++place) {
    const Role& role = site.form.roles[place];
    const Operand& operand = site.instruction.operands[place];
    if (role.has(Role::fragment) && operand.kind == Kind::vector && operand.count != role.count)
      refuse_count(site, role, operand, operand.count);
  }
}

void check_constant(Site& site, const Role& role, const Operand& operand) {
  if (operand.kind == Kind::integer) return check_range(site, role, operand);
  site.refuse(role, operand, "must be an integer constant");
}

}  // namespace warploom::legality

#include "ptx/isa/role_pattern.hpp"

#include <algorithm>

#include "ptx/isa/notation.hpp"
#include "ptx/isa/pattern.hpp"
#include "support/fail.hpp"

namespace warploom::ptx {
namespace {

using Kind = Role::Kind;

struct Attribute {
  std::string_view name;
  uint32_t traits = 0;
  Kind kind = Kind::value;
};

constexpr Attribute attributes[] = {
    {"wider", Role::wider},
    {"sink", Role::sink},
    {"only_sink", Role::sink | Role::only_sink},
    {"special", Role::special},
    {"symbol", Role::symbol},
    {"predicate_output", Role::predicate_output},
    {"needs_predicate", Role::predicate_output | Role::needs_predicate},
    {"register", Role::only_register},
    {"selector", Role::selector},
    {"minus", Role::minus},
    {"unified", Role::unified},
    {"braces", Role::braces},

    {"long", Role::long_address},
    {"bare", Role::bare},
    {"any_vector", Role::any_vector},
    {"fixed", Role::fixed_type},
    {"tensor", 0, Kind::tensor},
    {"image", 0, Kind::image},
    {"label", 0, Kind::label},
    {"callee", 0, Kind::callee},
    {"targets", 0, Kind::targets},
};

/// The type of the same kind with `bits` bits. The fundamental ones are listed in order of size.
Type resized(Type type, int bits) {
  const int steps = std::countr_zero<unsigned>(bits) - std::countr_zero<unsigned>(bits_of(type));
  return static_cast<Type>(static_cast<int>(type) + steps);
}

bool is_carried_in_bits(Type type) { return type >= Type::bf16 && type != Type::f32x2; }

Type type_of(std::string_view text, const Form& form) {
  const int bits = bits_of(form.type());
  if (text.empty()) return form.type();
  if (text.size() == 1) return form.types[text[0] - '0'];
  if (text == "wide") return resized(form.type(), bits * 2);
  if (text == "half") return resized(form.type(), bits / 2);
  if (text == "quarter") return resized(form.type(), bits / 4);
  const Type type = Word::parse(text).type;
  ensure(type != Type::none, "the instruction table uses only known types");
  return type;
}

/// The type of the registers that hold a fragment's elements.
Type register_type(Type element, const Form& form) {
  if (element == Type::tf32 && form.sparse()) return Type::b32;
  if (bits_of(element) >= 32) return element;
  if (element == Type::f16) return Type::f16x2;
  if (element == Type::bf16 && !form.sparse()) return Type::bf16x2;
  if (form.has(Modifier::block_scale)) return Type::e4m3x4;
  return form.name.starts_with("wmma") && bits_of(element) == 8 ? Type::s32 : Type::b32;
}

/// Sets the type and the number of the registers that hold matrix `which`: a, b, c or d.
void size_fragment(Role& role, char which, const Form& form) {
  const bool multiplies = form.types[1] != Type::none;
  const MmaTypes types =
      multiplies ? mma_types(form) : MmaTypes{form.type(), form.type(), form.type(), form.type()};
  const Type element = which == 'a' ? types.a : which == 'b' ? types.b : which == 'c' ? types.c : types.d;
  const bool is_input = which == 'a' || which == 'b';
  const auto [m, n, k] = form.shape;
  const int elements = which == 'a' ? m * k / (form.sparse() ? 2 : 1) : which == 'b' ? k * n : m * n;
  // The mixed kinds give every element a byte.
  const bool padded = is_input && (form.has(Modifier::kind_f8f6f4) || form.has(Modifier::kind_mxf8f6f4));
  int threads = form.operation == Operation::wgmma_mma_async ? warpgroup_size : warp_size;
  // In Volta's shape, each quarter of a warp multiplies its own matrices.
  if (form.shape == MmaShape{8, 8, 4} && types.a == Type::f16) threads /= 4;
  role.count = fragment_registers(elements, padded ? 8 : bits_of(element), threads);
  // wmma repeats f16 inputs until they fill eight registers.
  if (form.name.starts_with("wmma") && is_input && element == Type::f16) role.count = 8;
  role.type = register_type(element, form);
  role.traits = Role::fragment;
  const bool is_lax = form.operation == Operation::mma &&
                      (element == Type::f64 || (form.sparse() && !is_input && bits_of(types.a) >= 16));
  if (!is_lax) role.traits |= Role::fixed_type;
  const bool takes_constants =
      element == Type::f64 || (form.name.starts_with("wmma") && bits_of(element) == 4);
  if (is_input && !takes_constants) role.traits |= Role::only_register;
}

/// Which threads' metadata a sparse instruction may read: the more that it needs, the fewer choices are left.
std::string_view sparsity_selectors(const Form& form) {
  const int bits = bits_of(mma_types(form).a);
  const bool is_widest = form.shape.k * bits >= 512 || form.get(ModifierGroup::kind) != Modifier::none;
  if (bits <= 8) return is_widest ? "0" : "0..1";
  // ptxas lets one instruction have more than the manual does.
  const bool is_exempt =
      form.operation == Operation::mma && form.type() == Type::f32 && form.types[1] == Type::f16;
  return is_widest && !is_exempt ? "0..1" : "0..3";
}

/// The coordinates of a texture's or surface's own space, and of a whole address in it.
struct Geometry {
  int axes;
  int point;
};

Geometry geometry_of(const Form& form) {
  switch (form.get(ModifierGroup::geometry)) {
    case Modifier::dim_1d: return {1, 1};
    case Modifier::a1d: return {1, 2};
    case Modifier::dim_2d: return {2, 2};
    case Modifier::a2d:
    case Modifier::dim_2dms:
    case Modifier::a2dms: return {2, 4};
    default: return {4, 4};
  }
}

int count_of(std::string_view rule, const Form& form) {
  if (const std::optional<int> number = take_number(rule)) return *number;
  if (rule == "v") return form.vector > 1 ? form.vector : 0;
  if (rule == "matrices") return form.repeat * (form.shape.m == 16 && form.shape.n == 16 ? 2 : 1);
  if (rule == "coordinates") {
    return form.has(Modifier::tile_gather4) || form.has(Modifier::tile_scatter4) ? 5 : form.dimensions;
  }
  if (rule == "offsets") return form.has(Modifier::im2col) ? std::max(form.dimensions - 2, 1) : 2;
  if (rule == "lanes") {
    return form.repeat * (form.has(Modifier::shape_16x256b) ? 4 : form.has(Modifier::shape_16x128b) ? 2 : 1);
  }
  if (rule == "lane_masks") return form.has(Modifier::cta_group_2) ? 8 : 4;
  if (rule == "axes") return geometry_of(form).axes;
  ensure(rule == "point", "the instruction table uses only known counts");
  return geometry_of(form).point;
}

/// Reads `ACCESS NAME:TYPE*COUNT`.
Role parse_head(std::string_view text, const Form& form) {
  Role role;
  role.access = take_prefix(text, "=")   ? Access::write
                : take_prefix(text, "+") ? Access::read_write
                                         : Access::read;
  std::string_view type = take_until(text, "*");
  role.name = take_until(type, ":");
  if (take_prefix(role.name, "[") && take_suffix(role.name, "]")) {
    role.kind = Kind::address;
    role.space = type == "tmem" ? AddressSpace::tensor_memory : form.spaces[type == "1" ? 1 : 0];
  } else if (take_prefix(role.name, "(") && take_suffix(role.name, ")")) {
    role.kind = Kind::list;
  } else if (take_prefix(role.name, "#")) {
    role.kind = Kind::constant;
    role.type = Type::s32;
    if (role.name == "selector") role.values = sparsity_selectors(form);
  } else if (text.size() == 1 && text[0] >= 'a' && text[0] <= 'd') {
    size_fragment(role, text[0], form);

  } else {
    role.type = type_of(type, form);
    if (type_named(type)) role.traits = Role::fixed_type;
    if (is_carried_in_bits(role.type)) role.traits = Role::fixed_type;
    if (role.type == Type::bf16 || role.type == Type::bf16x2) role.traits |= Role::braces;
    role.count = text.empty() ? 0 : count_of(text, form);
  }
  return role;
}

/// One way to fill an operand's place.
struct Option {
  Role role;
  Requirement needs;
  std::string_view companion;
};

/// Nothing where the operand's condition fails.
std::optional<Option> parse_option(std::string_view text, const Form& form, std::span<const Word> words) {
  std::string_view rest = take_until(text, " if ");
  if (!all_hold(parse_conditions(text), words)) return std::nullopt;
  Option option{parse_head(take_until(rest, " "), form)};
  while (!rest.empty()) {
    std::string_view word = take_until(rest, " ");
    if (take_prefix(word, "@")) {
      option.needs = Requirement::parse(word);
    } else if (word == "lax") {
      option.role.traits &= ~Role::fixed_type;
    } else if (word == "with") {
      option.companion = take_until(rest, " ");
    } else if (const Attribute* found = std::ranges::find(attributes, word, &Attribute::name);
               found != std::end(attributes)) {
      option.role.traits |= found->traits;
      if (found->kind != Kind::value) option.role.kind = found->kind;
    } else {
      ensure(word[0] < 'a', "the instruction table uses only known attributes");
      option.role.values = word;
    }
  }
  return option;
}

void append(Form& form, const Option& option) {
  if (!option.companion.empty() && form.find(option.companion) < 0) return;
  form.roles.push_back(option.role);
  form.needs &= option.needs;
}

}  // namespace

void add_forms(std::vector<Form>& forms, const Form& form, std::string_view operands,
               std::span<const Word> words) {
  const size_t first = forms.size();
  forms.push_back(form);
  forms.back().roles.reserve(std::ranges::count(operands, ',') + 1);
  while (!operands.empty()) {
    std::string_view text = take_until(operands, ", ");
    const bool optional = take_prefix(text, "{") && take_suffix(text, "}");
    std::optional<Option> one = parse_option(take_until(text, " / "), form, words);
    std::optional<Option> other = text.empty() ? std::nullopt : parse_option(text, form, words);
    if (!one) std::swap(one, other);
    if (!one) continue;
    // The forms so far take one option; where there is a choice, copies of them take the other.
    for (size_t i = first, end = forms.size(); i < end; ++i) {
      if (optional || other) forms.push_back(Form(forms[i]));
      if (other) append(forms.back(), *other);
      append(optional ? forms.back() : forms[i], *one);
    }
  }
}

}  // namespace warploom::ptx

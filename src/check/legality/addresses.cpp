#include <algorithm>

#include "check/legality/site.hpp"
#include "check/legality/types.hpp"

namespace warploom::legality {
namespace {

using Kind = ptx::Operand::Kind;
using ptx::AddressSpace;
using ptx::Operand;
using ptx::Operation;
using ptx::Role;
using ptx::Space;
using ptx::Symbol;
using ptx::Type;

/// Where a variable must be declared to be addressed in a space; `none` for generic addresses.
Space home_of(AddressSpace space) {
  switch (space) {
    case AddressSpace::global: return Space::global;
    case AddressSpace::local: return Space::local;
    case AddressSpace::constant: return Space::constant;
    case AddressSpace::param: return Space::param;
    case AddressSpace::shared_cta:
    case AddressSpace::shared_cluster: return Space::shared;
    default: return Space::none;
  }
}

bool check_space(Site& site, const Role& role, const Operand& operand, const ptx::Variable& variable,
                 AddressSpace space) {
  const Space expected = home_of(space);
  const bool has_generic_address = variable.space != Space::constant && variable.space != Space::param;
  if (expected == Space::none ? has_generic_address : expected == variable.space) return true;
  const std::string wanted = expected == Space::none ? "generic" : "." + std::string(name_of(expected));
  const std::string found = "." + std::string(name_of(variable.space));
  site.refuse(
          role, operand,
          fmt::format("is a {} address, but '{}' is in {}", wanted, site.context.text(variable.name), found),
          "state-space-mismatch")
      .with("expected", wanted)
      .with("found", found);
  return false;
}

/// Parameters flow one way, and the arguments of a call are set without a guard.
void check_parameter_access(Site& site, const Role& role, const Operand& operand, Symbol symbol) {
  if (symbol.kind == Symbol::Kind::parameter && writes(role.access)) {
    site.refuse(role, operand, "is an input parameter, which cannot be written");
  } else if (symbol.kind == Symbol::Kind::result && reads(role.access)) {
    site.refuse(role, operand, "is the function's result, which cannot be read");
  } else if (symbol.kind == Symbol::Kind::local_variable && site.instruction.guard != nullptr) {
    site.refuse(role, operand, "is a call's parameter, so the instruction cannot have a guard");
  }
}

bool is_integer_register(const Site& site, Symbol symbol) {
  return (symbol.is_register() || symbol.kind == Symbol::Kind::special) && symbol.width == 1 &&
         is_integer_or_bits(site.type_of(symbol)) && site.type_of(symbol) != Type::b128;
}

/// `table[i]`: gives the array, or null once it has been reported.
const Operand* check_subscript(Site& site, const Role& role, const Operand& operand) {
  const Operand& array = operand.elements()[0];
  const Operand& index = operand.elements()[1];
  const ptx::Variable* variable = site.function.variable(site.symbol(array));
  if (variable == nullptr || variable->dimensions.empty()) {
    site.refuse(role, array, "has an index, but is not an array");
  } else if (index.kind != Kind::integer && !is_integer_register(site, site.symbol(index))) {
    site.refuse(role, index, "must have an integer for its index");
  } else {
    return &array;
  }
  return nullptr;
}

void check_base_register(Site& site, const Role& role, const Operand& operand, Symbol symbol) {
  const Type type = site.type_of(symbol);
  const bool is_wide_space = role.space == AddressSpace::generic || role.space == AddressSpace::global;
  if (symbol.width > 1) {
    site.refuse(role, operand, "must have a scalar for its base, not a vector");
  } else if (role.space == AddressSpace::tensor_memory) {
    if (!fits(Type::u32, type)) site.refuse_type(role, operand, Type::u32, type);
  } else if (!is_integer_register(site, symbol) ||
             (bits_of(type) == 32 && is_wide_space && role.has(Role::long_address))) {
    site.refuse_type(role, operand, Type::u64, type);
  } else if (role.space == AddressSpace::param && writes(role.access)) {
    // ptxas takes it in some kernels, and crashes on it in others.
    site.refuse(role, operand, "should name the parameter that it writes").as_warning();
  }
}

void check_base(Site& site, const Role& role, const Operand& base) {
  const Symbol symbol = site.symbol(base);
  const ptx::Variable* variable = site.function.variable(symbol);
  if (!base.name) {
    if (role.space != AddressSpace::local)
      site.refuse(role, base, "cannot be a constant: only .local has fixed addresses");
  } else if (symbol.is_register() || symbol.kind == Symbol::Kind::special) {
    check_base_register(site, role, base, symbol);
  } else if (role.space == AddressSpace::tensor_memory) {
    site.refuse(role, base, "is in tensor memory, so its base must be a register");
  } else if (variable == nullptr || is_opaque(variable->type)) {
    site.refuse(role, base, "must have a register or a variable for its base");
  } else if (check_space(site, role, base, *variable,
                         site.form.name.starts_with("mbarrier") ? AddressSpace::shared_cta : role.space) &&
             variable->space == Space::param) {
    check_parameter_access(site, role, base, symbol);
  }
}

/// A texture, sampler or surface: a variable of that type, or a register with its handle.
void check_handle(Site& site, const Role& role, const Operand& operand, std::initializer_list<Type> opaque) {
  const Symbol symbol = site.symbol(operand);
  const Type type = site.type_of(symbol);
  if (symbol.is_register() ? !fits(Type::u64, type) : std::ranges::count(opaque, type) == 0) {
    site.refuse(
        role, operand,
        fmt::format("must name a .{}, or a 64-bit register that holds one", name_of(*opaque.begin())));
  }
}

/// The coordinates in a texture or surface. They may be padded to two or four.
void check_point(Site& site, Role role, const Operand& point) {
  role.access = ptx::Access::read;
  role.traits |= Role::braces;
  if (point.kind == Kind::vector && (point.count == 2 || point.count == 4))
    role.count = std::max<int>(role.count, point.count);
  const ptx::Modifier geometry = site.form.get(ptx::ModifierGroup::geometry);
  const bool is_layered = geometry >= ptx::Modifier::a1d && geometry != ptx::Modifier::cube;
  if (!is_layered || role.name != "texture" || point.kind != Kind::vector || point.count != role.count) {
    return check_vector(site, role, point);
  }
  // The layer's index comes first, and is an integer among floats.
  const auto scalar = [&](Type type) { return Role{.name = role.name, .type = type}; };
  check_value(site, scalar(Type::u32), point.elements()[0]);
  for (const Operand& coordinate : point.elements().subspan(1)) {
    if (!coordinate.is_constant()) check_value(site, scalar(Type::b32), coordinate);
  }
}

}  // namespace

void check_address(Site& site, const Role& role, const Operand& operand) {
  if (operand.kind == Kind::subscript) {
    if (const Operand* array = check_subscript(site, role, operand)) check_base(site, role, *array);
  } else if (operand.kind != Kind::address) {
    if (!role.has(Role::bare) || operand.has_elements() || operand.kind == Kind::sink || operand.suffix != 0)
      site.refuse(role, operand, "must be an address in brackets");
  } else if (operand.suffix != 0 && !role.has(Role::unified)) {
    site.refuse(role, operand, "cannot be .unified");
  } else {
    if (operand.suffix != 0) site.require("sm_90 8.0", ".unified", operand.position);
    // ptxas takes any base for a fence.
    if (site.form.operation != Operation::fence_proxy) check_base(site, role, operand);
  }
}

void check_tensor(Site& site, const Role& role, const Operand& operand) {
  if (operand.kind != Kind::tuple || operand.count != 2) {
    site.refuse(role, operand, "must be a tensor map with coordinates, as in '[map, {x, y}]'");
    return;
  }
  const Operand& map = operand.elements()[0];
  const Symbol symbol = site.symbol(map);
  if (const ptx::Variable* variable = site.function.variable(symbol); variable == nullptr) {
    site.refuse(role, map, "must have a tensor map's address first");
  } else if (!symbol.is_register()) {
    check_space(site, role, map, *variable, AddressSpace::global);
  }
  Role coordinates = role;
  coordinates.access = ptx::Access::read;
  check_vector(site, coordinates, operand.elements()[1]);
}

void check_image(Site& site, const Role& role, const Operand& operand) {
  const bool is_texture = role.name == "texture";
  if (role.count == 0) {
    if (operand.kind != Kind::address || operand.value != 0) {
      site.refuse(role, operand, "must be a name in brackets");
    } else if (is_texture) {
      check_handle(site, role, operand, {Type::texref, Type::samplerref});
    } else {
      check_handle(site, role, operand, {Type::surfref});
    }
    return;
  }
  const bool has_sampler = is_texture && operand.kind == Kind::tuple && operand.count == 3;
  if (operand.kind != Kind::tuple || (operand.count != 2 && !has_sampler)) {
    site.refuse(role, operand, fmt::format("must be '[{}, {{coordinates}}]'", role.name));
    return;
  }
  check_handle(site, role, operand.elements()[0], {is_texture ? Type::texref : Type::surfref});
  if (has_sampler) check_handle(site, role, operand.elements()[1], {Type::samplerref});
  check_point(site, role, operand.elements().back());
}

void check_address_of(Site& site, const Role& role, const Operand& operand) {
  const Operand* name = operand.kind == Kind::subscript ? check_subscript(site, role, operand) : &operand;
  if (name == nullptr) return;
  const Symbol symbol = site.symbol(*name);
  const ptx::Variable* variable = site.function.variable(symbol);
  const Operation operation = site.form.operation;
  if (symbol.kind == Symbol::Kind::function) {
    if (role.has(Role::fixed_type) || operation == Operation::cvt || operation == Operation::cvta) {
      site.refuse(role, *name, "cannot be a function");
    }
  } else if (variable == nullptr) {
    site.refuse(role, *name, "cannot be a label");
  } else if (!role.has(Role::symbol) && name->value == 0) {
    site.refuse(role, *name, "cannot be a variable; load it with 'ld', or take its address with 'mov'");
  } else if (!is_integer_or_bits(role.type)) {
    site.refuse_type(role, *name, role.type, "an address");
  } else if (operation == Operation::cvta) {
    check_space(site, role, *name, *variable, site.form.space());
  } else if (variable->space == Space::param && symbol.kind == Symbol::Kind::local_variable) {
    site.refuse(role, *name, "is a call's parameter, which has no address");
  } else if (operation == Operation::mov &&
             (is_opaque(variable->type) ? role.type != Type::u64
                                        : variable->space == Space::global && bits_of(role.type) == 32)) {
    site.refuse(role, *name, "is a 64-bit address; use 'mov.u64'", "type-mismatch")
        .with("expected", ".u64")
        .with("found", "." + std::string(name_of(role.type)));
  }
}

}  // namespace warploom::legality

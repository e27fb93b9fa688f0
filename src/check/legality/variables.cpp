#include "check/legality/rules.hpp"
#include "check/legality/types.hpp"
#include "support/integers.hpp"

namespace warploom::legality {
namespace {

using ptx::Space;
using ptx::Type;

// Each of these gives the rule that a declaration breaks, to follow its name; or nothing.

std::string_view fault_of_space(const ptx::Variable& variable, Placement placement) {
  const Space space = variable.space;
  if (space == Space::tex) return "is in .tex, which PTX no longer has; declare it as '.global .texref'";
  if (space == Space::sreg) return "cannot be declared in .sreg";
  switch (placement) {
    case Placement::module:
      if (space == Space::reg || space == Space::local || space == Space::param) {
        return "must be declared in a function: module scope has only .global, .const and .shared";
      }
      break;
    case Placement::kernel_parameter:
      if (space != Space::param) return "is a kernel's parameter, so it must be in .param";
      break;
    case Placement::parameter:
    case Placement::result:
      if (space != Space::param && space != Space::reg)
        return "is a parameter, so it must be in .param or .reg";
      break;
    case Placement::body: break;
  }
  if (variable.linkage == ptx::Linkage::common && space != Space::global)
    return "is .common, so it must be .global";
  if ((variable.managed || variable.unified) && space != Space::global) {
    return "has an attribute that only .global variables take";
  }
  if (variable.pointer && (variable.pointer->space == Space::param || variable.pointer->space == Space::reg))
    return "can point only to .global, .shared, .const or .local";
  if (variable.pointer && placement != Placement::kernel_parameter)
    return "has .ptr, but is no kernel's parameter";
  return {};
}

std::string_view fault_of_opaque(const ptx::Module& module, const ptx::Variable& variable,
                                 Placement placement) {
  if (placement != Placement::kernel_parameter &&
      (placement != Placement::module || variable.space != Space::global)) {
    return "is a texture, sampler or surface, so it must be .global at module scope, or a kernel's parameter";
  }
  if (variable.type == Type::samplerref && !ptx::has_target_option(module, "texmode_independent")) {
    return "is a sampler, which needs texmode_independent in .target";
  }
  return {};
}

std::string_view fault_of_type(const ptx::Variable& variable, Placement placement) {
  const Type type = variable.type;
  const bool is_array = !variable.dimensions.empty();
  if (type == Type::pred && (variable.space != Space::reg || variable.vector > 1)) {
    return "is a predicate, so it must be a scalar in .reg";
  }
  if (variable.vector * bits_of(type) > 128) return "is a vector of more than 128 bits";
  if (variable.space == Space::reg && is_array)
    return "is an array, which cannot be in .reg; use .local or 'x<N>'";
  if (variable.space == Space::param && !is_array && (variable.vector > 1 || type == Type::f16x2)) {
    return "cannot be a vector in .param; declare it as an array of .b8";
  }
  const bool is_passed = placement == Placement::parameter || placement == Placement::result;
  if (is_passed && !is_array && variable.vector == 1 &&
      (type == Type::pred || (is_integer(type) && bits_of(type) < 32))) {
    return "is narrower than a function's parameter can be; widen it to 32 bits";
  }
  return {};
}

std::string_view fault_of_extent(const ptx::Variable& variable, Placement placement) {
  for (const std::optional<uint32_t> align :
       {variable.align, variable.pointer ? variable.pointer->align : std::nullopt}) {
    if (align && !is_power_of_two(*align)) return "has an alignment that is not a power of two";
  }
  if ((placement == Placement::parameter || placement == Placement::result) && variable.alignment() > 128) {
    return "is a function's parameter, so its alignment is at most 128";
  }
  const bool is_open = !variable.dimensions.empty() && variable.dimensions.front() == 0;
  if (is_open && variable.linkage != ptx::Linkage::external && variable.initializer == nullptr &&
      placement != Placement::parameter) {
    return "has no size; give it one, or declare it .extern at module scope";
  }
  return {};
}

}  // namespace

void check_variable(Context& context, const ptx::Variable& variable, Placement placement) {
  for (const std::string_view fault :
       {fault_of_space(variable, placement),
        is_opaque(variable.type) ? fault_of_opaque(context.module, variable, placement)
                                 : fault_of_type(variable, placement),
        fault_of_extent(variable, placement)}) {
    if (fault.empty()) continue;
    const std::string name = context.text(variable.name);
    context.error(variable.position, "invalid-declaration", "'{}' {}", name, fault).with("name", name);
    return;
  }
  if (variable.unified) context.require("sm_90 8.0", ".unified", variable.position);
  if (variable.type == Type::f16x2) context.require("sm_53", ".f16x2", variable.position);
  if (variable.type == Type::b128) context.require("sm_70 8.3", ".b128", variable.position);
  if (variable.initializer != nullptr) check_initializer(context, variable);
}

}  // namespace warploom::legality

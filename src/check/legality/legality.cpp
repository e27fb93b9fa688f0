#include "check/legality/legality.hpp"

#include "check/legality/rules.hpp"

namespace warploom::legality {

Verdict judge(const ptx::ResolvedModule& resolved, std::optional<Arch> arch) {
  Context context{resolved, *resolved.module};
  context.verdict.functions.resize(resolved.functions.size());
  check_header(context, arch);
  for (const ptx::Variable& variable : context.module.variables) {
    check_variable(context, variable, Placement::module);
  }
  for (const ptx::ResolvedFunction& function : resolved.functions) check_function(context, function);
  check_linkage(context);
  check_debug_info(context);
  check_instructions(context);
  check_resources(context, arch ? arch : context.target);
  return std::move(context.verdict);
}

}  // namespace warploom::legality

#include "ir/passes/passes.hpp"

namespace warploom::ir {

std::span<const Pass> pipeline() {
  static constexpr Pass passes[] = {
      {"unroll", unroll_loops},
      {"fold", fold_constants},
      {"promote", promote_arrays},
      {"fold", fold_constants},
      {"common-subexpressions", eliminate_common_subexpressions},
      {"dead-code", eliminate_dead_code},
      {"loop-invariants", hoist_loop_invariants},
      {"common-subexpressions", eliminate_common_subexpressions},
  };
  return passes;
}

void optimise(Kernel& kernel) {
  for (const Pass& pass : pipeline()) pass.run(kernel);
}

}  // namespace warploom::ir

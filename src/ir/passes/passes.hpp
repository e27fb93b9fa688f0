#pragma once

#include <span>
#include <string_view>

#include "ir/kernel.hpp"

// Each pass takes a verified kernel, and leaves one that computes the same bits.
namespace warploom::ir {

/// Copies the body of each `for` that asks for it and has constant bounds, so that its indices become
/// constants.
void unroll_loops(Kernel& kernel);

/// Evaluates integer ops on constants, applies identities such as x + 0, turns unsigned division by a power
/// of two into a shift, and resolves constant branches. Floats are left alone, since their rounding is the
/// GPU's.
void fold_constants(Kernel& kernel);

/// Marks each local whose indices are all constant, so that it lives in registers and not in local memory,
/// and replaces loads of it by the value last stored where that is known.
void promote_arrays(Kernel& kernel);

/// Moves out of each innermost loop what has no effects, does not change from trip to trip, and is the same
/// for the whole block. Such values live in the uniform registers, so holding them costs the accumulators no
/// room.
void hoist_loop_invariants(Kernel& kernel);

/// Replaces an op without effects by an equal one that dominates it. Generators can so recompute an address
/// wherever that reads best.
void eliminate_common_subexpressions(Kernel& kernel);

/// Removes ops whose results reach no effect, and stores to locals that nothing reads.
void eliminate_dead_code(Kernel& kernel);

struct Pass {
  std::string_view name;
  void (*run)(Kernel&);
};

/// The passes in the order in which `optimise` runs them.
std::span<const Pass> pipeline();

void optimise(Kernel& kernel);

}  // namespace warploom::ir

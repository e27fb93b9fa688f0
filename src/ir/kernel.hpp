#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/op.hpp"

namespace warploom::ir {

struct Parameter {
  std::string name;
  Type type;
};

/// One GPU entry point. Values are SSA; what changes from one trip of a loop to the next lives in a `local`.
struct Kernel {
  std::string name;
  Arch arch;
  int threads = 0;
  int blocks_per_cluster = 1;
  int blocks_per_multiprocessor = 1;  ///< The least that should fit, which bounds each thread's registers.
  int shared_bytes = 0;
  std::vector<Parameter> parameters;
  std::vector<Op> ops;  ///< Every op ever made. Those that count are reached from `body`.
  Block body;

  Op& operator[](Id id) { return ops[static_cast<size_t>(id)]; }
  const Op& operator[](Id id) const { return ops[static_cast<size_t>(id)]; }

  /// Makes an op that is in no block yet. References to other ops do not survive this.
  Id add(Op op);

  /// The bits of a constant: sign-extended for a signed type, else zero-extended.
  std::optional<int64_t> constant(Id id) const;

  /// The op's effects, with those on "its operand's space" resolved.
  Effects effects(const Op& op) const;

  /// The `local` that a local pointer points into.
  Id root(Id pointer) const;

  /// The `local` that the op reads or writes, if any.
  std::optional<Id> accessed_local(const Op& op) const;
};

/// A table with one entry for each op of a kernel.
template <typename T>
class PerOp {
 public:
  explicit PerOp(const Kernel& kernel, T initial = {}) : entries_(kernel.ops.size(), initial) {}

  decltype(auto) operator[](Id id) { return entries_[static_cast<size_t>(id)]; }
  decltype(auto) operator[](Id id) const { return entries_[static_cast<size_t>(id)]; }

 private:
  std::vector<T> entries_;
};

/// Calls `visit(id)` for each op in program order, an op before those in its regions.
template <typename Visit>
void walk(const Kernel& kernel, const Block& block, Visit&& visit) {
  for (const Id id : block) {
    visit(id);
    for (const Block& region : kernel[id].regions) walk(kernel, region, visit);
  }
}

/// `bits` as a constant of `scalar` stores them.
int64_t wrap(Scalar scalar, int64_t bits);

Op constant_op(Scalar scalar, int64_t bits);

}  // namespace warploom::ir

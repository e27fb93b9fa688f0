#include "ir/uniformity.hpp"

#include <algorithm>

namespace warploom::ir {
namespace {

Scope scope_of(Special special) {
  switch (special) {
    case Special::thread:
    case Special::lane: return Scope::thread;
    case Special::warp: return Scope::warp;
    case Special::warpgroup: return Scope::warpgroup;
    case Special::block:
    case Special::cluster_rank: return Scope::block;
    case Special::blocks: break;
  }
  return Scope::device;
}

/// `thread / 32` and `thread < 128` are uniform although `thread` is not. Gives the threads that agree.
int64_t run_of_threads(const Kernel& kernel, const Op& op) {
  if (op.operands.size() != 2) return 1;
  const Op& x = kernel[op.operands[0]];
  const auto y = kernel.constant(op.operands[1]);
  if (x.kind != OpKind::special || x.attribute<Special>(0) != Special::thread || !y) return 1;
  if (op.kind == OpKind::shift_right) return int64_t{1} << std::clamp<int64_t>(*y, 0, 10);
  return op.kind == OpKind::div || op.kind == OpKind::less ? *y : 1;
}

class Analysis {
 public:
  explicit Analysis(const Kernel& kernel)
      : kernel_(kernel), result_{PerOp(kernel, Scope::device), PerOp(kernel, Scope::device)} {}

  Uniformity run() && {
    // A local is as uniform as the least uniform write to it, which may come later in a loop.
    do {
      a_local_changed_ = false;
      visit(kernel_.body, Scope::device);
    } while (a_local_changed_);
    return std::move(result_);
  }

 private:
  void visit(const Block& block, Scope control) {
    for (const Id id : block) {
      const Op& op = kernel_[id];
      result_.control[id] = control;
      if (op.kind == OpKind::local) continue;
      const Scope value = result_.value[id] = scope_of_result(op);
      if ((kernel_.effects(op) & writes_local) != 0) {
        Scope& local = result_.value[*kernel_.accessed_local(op)];
        const Scope written = std::min(value, control);
        a_local_changed_ |= written < local;
        local = std::min(local, written);
      }
      for (const Block& region : op.regions) visit(region, std::min(control, value));
    }
  }

  Scope scope_of_result(const Op& op) const {
    if (op.kind == OpKind::special) return scope_of(op.attribute<Special>(0));
    // What the threads of a warp compute together differs from lane to lane.
    if (info(op.kind).least_scope > Scope::thread) return Scope::thread;
    const int64_t run = run_of_threads(kernel_, op);
    if (run % warp_size == 0) return run % warpgroup_size == 0 ? Scope::warpgroup : Scope::warp;
    Scope scope = (kernel_.effects(op) & reads_shared) != 0 ? Scope::block : Scope::device;
    for (const Id operand : op.operands) scope = std::min(scope, result_.value[operand]);
    return scope;
  }

  const Kernel& kernel_;
  Uniformity result_;
  bool a_local_changed_ = false;
};

}  // namespace

Uniformity analyse_uniformity(const Kernel& kernel) { return Analysis(kernel).run(); }

}  // namespace warploom::ir

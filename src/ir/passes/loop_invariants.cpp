#include <algorithm>

#include "ir/passes/passes.hpp"
#include "ir/uniformity.hpp"

namespace warploom::ir {
namespace {

class Hoister {
 public:
  explicit Hoister(Kernel& kernel)
      : kernel_(kernel), uniformity_(analyse_uniformity(kernel)), varies_(kernel) {}

  /// Returns whether the block has a loop.
  bool visit(Block& block) {
    bool has_loop = false;
    Block result;
    result.reserve(block.size());
    for (const Id id : block) {
      Op& op = kernel_[id];
      bool has_inner_loop = false;
      for (Block& region : op.regions) has_inner_loop |= visit(region);
      if (op.kind == OpKind::loop && !has_inner_loop) {
        varies_[id] = 1;
        hoist(op.regions[0], result);
      }
      has_loop |= has_inner_loop || op.kind == OpKind::loop;
      result.push_back(id);
    }
    block = std::move(result);
    return has_loop;
  }

 private:
  void hoist(Block& block, Block& before_loop) {
    Block kept;
    for (const Id id : block) {
      varies_[id] = is_invariant(id) ? 0 : 1;
      (varies_[id] != 0 ? kept : before_loop).push_back(id);
      for (Block& region : kernel_[id].regions) hoist(region, before_loop);
    }
    block = std::move(kept);
  }

  bool is_invariant(Id id) const {
    const Op& op = kernel_[id];
    return info(op.kind).effects == pure && op.regions.empty() && uniformity_.value[id] >= Scope::block &&
           std::ranges::none_of(op.operands, [&](Id operand) { return varies_[operand] != 0; });
  }

  Kernel& kernel_;
  Uniformity uniformity_;
  PerOp<uint8_t> varies_;
};

}  // namespace

void hoist_loop_invariants(Kernel& kernel) { Hoister(kernel).visit(kernel.body); }

}  // namespace warploom::ir

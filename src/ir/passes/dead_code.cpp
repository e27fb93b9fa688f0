#include <map>

#include "ir/passes/passes.hpp"

namespace warploom::ir {
namespace {

/// Liveness spreads from the ops that the outside can observe: to their operands, to the loops and branches
/// around them, and from a local to the ops that write it.
class Liveness {
 public:
  explicit Liveness(const Kernel& kernel) : kernel_(kernel), live_(kernel), parent_(kernel) {
    scan(kernel.body, std::nullopt);
    while (!pending_.empty()) {
      const Id id = pending_.back();
      pending_.pop_back();
      for (const Id operand : kernel[id].operands) mark(operand);
      if (parent_[id]) mark(*parent_[id]);
      if (kernel[id].kind == OpKind::local) {
        for (const Id writer : writers_[id]) mark(writer);
      }
    }
  }

  bool is_live(Id id) const { return live_[id] != 0; }

 private:
  void scan(const Block& block, std::optional<Id> parent) {
    for (const Id id : block) {
      const Op& op = kernel_[id];
      const Effects effects = kernel_.effects(op);
      parent_[id] = parent;
      if ((effects & (writes_shared | writes_global | orders)) != 0) mark(id);
      if ((effects & writes_local) != 0) writers_[*kernel_.accessed_local(op)].push_back(id);
      for (const Block& region : op.regions) scan(region, id);
    }
  }

  void mark(Id id) {
    if (is_live(id)) return;
    live_[id] = 1;
    pending_.push_back(id);
  }

  const Kernel& kernel_;
  PerOp<uint8_t> live_;
  PerOp<std::optional<Id>> parent_;
  std::map<Id, std::vector<Id>> writers_;
  std::vector<Id> pending_;
};

void sweep(Kernel& kernel, Block& block, const Liveness& liveness) {
  std::erase_if(block, [&](Id id) { return !liveness.is_live(id); });
  for (const Id id : block) {
    for (Block& region : kernel[id].regions) sweep(kernel, region, liveness);
  }
}

}  // namespace

void eliminate_dead_code(Kernel& kernel) { sweep(kernel, kernel.body, Liveness(kernel)); }

}  // namespace warploom::ir

#include <unordered_set>

#include "ir/passes/passes.hpp"
#include "ir/passes/replacements.hpp"

namespace warploom::ir {
namespace {

/// Hashes and compares ops by what they compute.
struct ByContent {
  const Kernel* kernel;

  size_t operator()(Id id) const {
    const Op& op = (*kernel)[id];
    constexpr size_t multiplier = 0x9e3779b97f4a7c15;
    size_t hash = static_cast<size_t>(op.kind) * multiplier + op.attribute<size_t>(0);
    for (const Id operand : op.operands) hash = hash * multiplier + static_cast<size_t>(operand);
    return hash;
  }

  bool operator()(Id left, Id right) const {
    const Op& x = (*kernel)[left];
    const Op& y = (*kernel)[right];
    return x.kind == y.kind && x.operands == y.operands && x.attributes == y.attributes && x.type == y.type;
  }
};

class Eliminator {
 public:
  explicit Eliminator(Kernel& kernel)
      : kernel_(kernel), available_(kernel.ops.size() / 4, ByContent{&kernel}, ByContent{&kernel}) {}

  Block rewrite(const Block& block) {
    Block result;
    result.reserve(block.size());
    for (const Id id : block) {
      replacements_.apply(kernel_[id]);
      if (is_shareable(id)) {
        const auto [earlier, is_new] = available_.insert(id);
        if (!is_new) {
          replacements_.replace(id, *earlier);
          continue;
        }
      }
      rewrite_regions(kernel_, id, [&](const Block& region) { return rewrite(region); });
      result.push_back(id);
    }
    for (const Id id : result) {
      if (is_shareable(id)) available_.erase(id);
    }
    return result;
  }

 private:
  bool is_shareable(Id id) const {
    return kernel_[id].regions.empty() && info(kernel_[id].kind).effects == pure;
  }

  Kernel& kernel_;
  Replacements replacements_;
  std::unordered_set<Id, ByContent, ByContent> available_;
};

}  // namespace

void eliminate_common_subexpressions(Kernel& kernel) {
  kernel.body = Eliminator(kernel).rewrite(kernel.body);
}

}  // namespace warploom::ir

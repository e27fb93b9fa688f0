#include "ir/passes/passes.hpp"
#include "ir/passes/replacements.hpp"
#include "support/fail.hpp"

namespace warploom::ir {
namespace {

constexpr size_t most_ops = 1 << 20;

class Unroller {
 public:
  explicit Unroller(Kernel& kernel) : kernel_(kernel) {}

  /// With `copy`, leaves the block's ops as they are and makes new ones.
  Block rewrite(const Block& block, bool copy) {
    Block result;
    append(block, copy, result);
    return result;
  }

 private:
  void append(const Block& block, bool copy, Block& result) {
    for (const Id original : block) {
      const Id id = copy ? kernel_.add(kernel_[original]) : original;
      replacements_.apply(kernel_[id]);
      if (kernel_[id].kind == OpKind::loop && unroll(original, Op(kernel_[id]), result)) continue;
      if (copy) replacements_.replace(original, id);
      rewrite_regions(kernel_, id, [&](const Block& region) { return rewrite(region, copy); });
      result.push_back(id);
    }
  }

  bool unroll(Id counter, const Op& loop, Block& result) {
    const auto begin = kernel_.constant(loop.operands[0]);
    const auto end = kernel_.constant(loop.operands[1]);
    const auto step = kernel_.constant(loop.operands[2]);
    if (loop.attribute(0) == 0 || !begin || !end || !step || *step <= 0) return false;
    for (int64_t value = *begin; value < *end; value += *step) {
      if (kernel_.ops.size() > most_ops) fail<LimitError>("unrolling makes more than {} ops", most_ops);
      result.push_back(kernel_.add(constant_op(loop.type.scalar, value)));
      replacements_.replace(counter, result.back());
      append(loop.regions[0], true, result);
    }
    return true;
  }

  Kernel& kernel_;
  Replacements replacements_;
};

}  // namespace

void unroll_loops(Kernel& kernel) { kernel.body = Unroller(kernel).rewrite(kernel.body, false); }

}  // namespace warploom::ir

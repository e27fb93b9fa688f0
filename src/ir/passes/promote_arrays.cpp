#include <algorithm>
#include <map>

#include "ir/passes/passes.hpp"
#include "ir/passes/replacements.hpp"
#include "support/fail.hpp"

namespace warploom::ir {
namespace {

/// The index in its local at which a pointer starts, if that is constant.
std::optional<int64_t> constant_start(const Kernel& kernel, Id pointer) {
  const Op& op = kernel[pointer];
  if (op.kind != OpKind::part) return 0;
  const auto outer = constant_start(kernel, op.operands[0]);
  const auto inner = kernel.constant(op.operands[1]);
  return outer && inner ? std::optional(*outer + *inner) : std::nullopt;
}

void mark_promoted(Kernel& kernel) {
  walk(kernel, kernel.body, [&](Id id) {
    if (kernel[id].kind == OpKind::local) kernel[id].attributes[0] = 1;
    if (kernel[id].kind != OpKind::part) return;
    Op& local = kernel[kernel.root(id)];
    const auto start = constant_start(kernel, id);
    if (!start) {
      local.attributes[0] = 0;
    } else if (*start + kernel[id].type.count() > local.type.count()) {
      fail("index {} is outside a local of {} scalars", *start + kernel[id].type.count() - 1,
           local.type.count());
    }
  });
}

class Forwarder {
 public:
  /// For each local, the value that each of its scalars is known to hold.
  using Contents = std::map<Id, std::vector<std::optional<Id>>>;

  explicit Forwarder(Kernel& kernel) : kernel_(kernel) {}

  Block forward(const Block& block, Contents known) {
    Block result;
    result.reserve(block.size());
    for (const Id id : block) {
      replacements_.apply(kernel_[id]);
      if (!kernel_[id].regions.empty()) {
        // A loop's later trips see what its earlier ones wrote. A branch starts from what was known before
        // it.
        if (kernel_[id].kind == OpKind::loop) forget_written(id, known);
        rewrite_regions(kernel_, id, [&](const Block& region) { return forward(region, known); });
        forget_written(id, known);
      } else if (const auto stored = visit(id, known)) {
        replacements_.replace(id, *stored);
        continue;
      }
      result.push_back(id);
    }
    return result;
  }

 private:
  /// Records a write. For a load, gives the value that it must find, if that is known.
  std::optional<Id> visit(Id id, Contents& known) {
    const Op& op = kernel_[id];
    const std::optional<Id> local = kernel_.accessed_local(op);
    if (!local || kernel_[*local].attribute(0) == 0) return std::nullopt;
    if (op.kind != OpKind::load && op.kind != OpKind::store) {
      known.erase(*local);
      return std::nullopt;
    }
    auto& scalars = known[*local];
    scalars.resize(kernel_[*local].type.count());
    const auto first = scalars.begin() + *constant_start(kernel_, op.operands[0]);
    if (op.kind == OpKind::load) return op.type.is_scalar() ? *first : std::nullopt;
    const Op& value = kernel_[op.operands[1]];
    if (value.type.is_scalar()) {
      *first = op.operands[1];
    } else if (value.kind == OpKind::make_array) {
      std::ranges::copy(value.operands, first);
    } else {
      std::fill_n(first, value.type.count(), std::nullopt);
    }
    return std::nullopt;
  }

  void forget_written(Id parent, Contents& known) const {
    for (const Block& region : kernel_[parent].regions) {
      walk(kernel_, region, [&](Id id) {
        const Op& op = kernel_[id];
        if ((kernel_.effects(op) & writes_local) != 0) known.erase(*kernel_.accessed_local(op));
      });
    }
  }

  Kernel& kernel_;
  Replacements replacements_;
};

}  // namespace

void promote_arrays(Kernel& kernel) {
  mark_promoted(kernel);
  kernel.body = Forwarder(kernel).forward(kernel.body, {});
}

}  // namespace warploom::ir

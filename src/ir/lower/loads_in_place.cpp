#include "ir/lower/loads_in_place.hpp"

#include <algorithm>
#include <map>

namespace warploom::ir {
namespace {

/// Lowering emits nothing for these, so their results stay in their operands' registers.
bool shares_registers(OpKind kind) {
  return kind == OpKind::extract || kind == OpKind::make_array || kind == OpKind::bitcast;
}

/// Ops numbered in program order. An op reads at its number, and writes just after it.
class Timeline {
 public:
  explicit Timeline(const Kernel& kernel) : kernel_(kernel), time_(kernel), last_use_(kernel), end_(kernel) {
    number(kernel.body);
    note_uses(kernel.body);
  }

  bool is_overwritten_in_use(Id load, Id local) {
    const std::vector<int>& writes = writes_[local];
    const auto next = std::ranges::upper_bound(writes, time_[load]);
    return next != writes.end() && *next < last_use_[load];
  }

 private:
  void number(const Block& block) {
    for (const Id id : block) {
      const Op& op = kernel_[id];
      time_[id] = clock_ += 2;
      if ((kernel_.effects(op) & writes_local) != 0) {
        // Storing an array takes many moves, whose first can clobber what the last reads.
        const bool many_moves = op.kind == OpKind::store && kernel_[op.operands[1]].type.is_array();
        writes_[*kernel_.accessed_local(op)].push_back(many_moves ? clock_ - 1 : clock_ + 1);
      }
      for (const Block& region : op.regions) number(region);
      end_[id] = clock_ += 2;
    }
  }

  void note_uses(const Block& block) {
    for (size_t index = block.size(); index-- > 0;) {
      const Id id = block[index];
      const Op& op = kernel_[id];
      if (op.kind == OpKind::loop) loops_.push_back(id);
      for (const Block& region : op.regions) note_uses(region);
      for (const Id operand : op.operands) {
        // A value from outside a loop is needed until the loop's last trip ends.
        const auto loop = std::ranges::find_if(loops_, [&](Id open) { return time_[open] > time_[operand]; });
        const int used_until = loop == loops_.end() ? time_[id] : end_[*loop];
        last_use_[operand] =
            std::max({last_use_[operand], used_until, shares_registers(op.kind) ? last_use_[id] : 0});
      }
      if (op.kind == OpKind::loop) loops_.pop_back();
    }
  }

  const Kernel& kernel_;
  int clock_ = 0;
  PerOp<int> time_;
  PerOp<int> last_use_;
  PerOp<int> end_;
  std::vector<Id> loops_;
  std::map<Id, std::vector<int>> writes_;
};

}  // namespace

PerOp<uint8_t> find_loads_in_place(const Kernel& kernel) {
  Timeline timeline(kernel);
  PerOp<uint8_t> in_place(kernel);
  walk(kernel, kernel.body, [&](Id id) {
    if (kernel[id].kind != OpKind::load) return;
    const std::optional<Id> local = kernel.accessed_local(kernel[id]);
    in_place[id] = local && !timeline.is_overwritten_in_use(id, *local) ? 1 : 0;
  });
  return in_place;
}

}  // namespace warploom::ir

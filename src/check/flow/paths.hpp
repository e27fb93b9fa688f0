#pragma once

#include <utility>
#include <vector>

#include "check/flow/body.hpp"

namespace warploom::analysis {

/// Follows every path from an instruction, forwards or backwards. Each path carries a state below 32, and a
/// block is entered once in each state.
class PathWalker {
 public:
  enum class Direction : uint8_t { forwards, backwards };
  enum class Step : uint8_t { go_on, end_path, end_walk };

  explicit PathWalker(Body& body) : body_(body), entered_(body.flow.size()) {}

  /// Calls `visit(pc, state)`, which may change the state, on all that follows or precedes `start`. Returns
  /// whether a backward path got to the function's entry.
  template <typename Visit>
  bool walk(Pc start, Direction direction, Visit&& visit) {
    const ControlFlow& flow = body_.flow;
    const bool forwards = direction == Direction::forwards;
    for (const BlockId block : dirty_) entered_[block] = 0;
    dirty_.clear();
    pending_.assign(1, {flow.block_of[start], 0});
    bool reached_entry = false;
    for (bool first = true; !pending_.empty(); first = false) {
      auto [id, state] = pending_.back();
      pending_.pop_back();
      const Pc begin = first && forwards ? start + 1 : flow.blocks[id].begin;
      const Pc end = first && !forwards ? start : flow.blocks[id].end;
      Step step = Step::go_on;
      Pc count = 0;
      for (; count < end - begin && step == Step::go_on; ++count)
        step = visit(forwards ? begin + count : end - 1 - count, state);
      body_.budget.spend(1 + count);
      if (step == Step::end_walk) break;
      if (step == Step::end_path) continue;
      reached_entry = reached_entry || (!forwards && id == 0);
      for (const BlockId next : forwards ? flow.successors[id] : flow.predecessors[id]) enter(next, state);
    }
    return reached_entry;
  }

 private:
  void enter(BlockId block, int state) {
    if ((entered_[block] >> state & 1) != 0) return;
    if (entered_[block] == 0) dirty_.push_back(block);
    entered_[block] |= uint32_t{1} << state;
    pending_.emplace_back(block, state);
  }

  Body& body_;
  std::vector<uint32_t> entered_;  ///< of each block, a bit for each state
  std::vector<BlockId> dirty_;
  std::vector<std::pair<BlockId, int>> pending_;
};

}  // namespace warploom::analysis

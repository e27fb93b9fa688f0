#include "check/flow/liveness.hpp"

#include <queue>

namespace warploom::analysis {
namespace {

/// What one block does to one group of registers.
struct Effect {
  BlockId block = none;
  uint64_t read_first = 0;
  uint64_t overwritten = 0;
};

Lists<Effect> effects_by_group(const Code& code, const ControlFlow& flow, uint32_t groups) {
  std::vector<std::pair<uint32_t, Effect>> effects;
  std::vector<uint32_t> latest(groups, none);
  for (BlockId block = 0; block < flow.size(); ++block) {
    const auto effect_on = [&](uint32_t reg) -> Effect& {
      uint32_t& index = latest[reg / 64];
      if (index == none || effects[index].second.block != block) {
        index = static_cast<uint32_t>(effects.size());
        effects.emplace_back(reg / 64, Effect{block});
      }
      return effects[index].second;
    };
    for (Pc pc = flow.blocks[block].begin; pc < flow.blocks[block].end; ++pc) {
      for (const Touch& read : code.reads[pc]) {
        Effect& effect = effect_on(read.reg);
        effect.read_first |= uint64_t{1} << read.reg % 64 & ~effect.overwritten;
      }
      if (code.guarded(pc)) continue;
      for (const Touch& write : code.writes[pc])
        effect_on(write.reg).overwritten |= uint64_t{1} << write.reg % 64;
    }
  }
  return {groups, effects};
}

}  // namespace

Lists<RegisterWord> find_live_registers(const Code& code, const ControlFlow& flow, Budget& budget) {
  const auto groups = static_cast<uint32_t>((code.resolved.registers.size() + 63) / 64);
  const Lists<Effect> effects = effects_by_group(code, flow, groups);

  struct State {
    uint64_t live = 0;
    uint64_t overwritten = 0;
    bool queued = false;
  };
  std::vector<State> states(flow.size());
  std::vector<BlockId> reached;
  std::priority_queue<BlockId> latest_first;
  const auto add_live = [&](BlockId block, uint64_t bits) {
    State& state = states[block];
    if ((bits & ~state.live) == 0) return;
    if (state.live == 0) reached.push_back(block);
    state.live |= bits;
    if (!std::exchange(state.queued, true)) latest_first.push(block);
  };

  std::vector<std::pair<uint32_t, RegisterWord>> words;
  for (uint32_t group = 0; group < groups; ++group) {
    for (const Effect& effect : effects[group]) {
      states[effect.block].overwritten = effect.overwritten;
      add_live(effect.block, effect.read_first);
    }
    while (!latest_first.empty()) {
      const BlockId block = latest_first.top();
      latest_first.pop();
      states[block].queued = false;
      budget.spend(16 + flow.predecessors[block].size());
      for (const BlockId from : flow.predecessors[block])
        add_live(from, states[block].live & ~states[from].overwritten);
    }
    for (const BlockId block : reached)
      words.emplace_back(block, RegisterWord{group, std::exchange(states[block].live, 0)});
    reached.clear();
    for (const Effect& effect : effects[group]) states[effect.block].overwritten = 0;
  }
  return {flow.size(), words};
}

}  // namespace warploom::analysis

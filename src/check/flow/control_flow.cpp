#include "check/flow/control_flow.hpp"

#include <algorithm>

namespace warploom::analysis {
namespace {

bool is_return(Operation operation) { return operation == Operation::ret || operation == Operation::exit; }

bool transfers_control(Operation operation) {
  return operation == Operation::bra || operation == Operation::brx_idx || operation == Operation::trap ||
         is_return(operation);
}

/// Appends where a thread can go from an instruction that transfers control.
void add_destinations(const Code& code, Pc pc, std::vector<Pc>& destinations) {
  const ptx::ResolvedFunction& resolved = code.resolved;
  const auto add = [&](ptx::Symbol symbol) {
    destinations.push_back(symbol.kind == ptx::Symbol::Kind::label ? resolved.destination(symbol) : pc + 1);
  };
  if (code.guarded(pc)) destinations.push_back(pc + 1);
  if (code.operation(pc) == Operation::bra) add(code.symbol(pc, 0));
  if (code.operation(pc) != Operation::brx_idx) return;
  const ptx::Symbol list = code.symbol(pc, 1);
  if (list.kind != ptx::Symbol::Kind::target_list) return add({});
  for (const ptx::Symbol label : resolved.target_lists[list.index]) add(label);
}

/// The blocks in the order of the text. The last is empty, and stands for falling off the end.
struct TextBlocks {
  std::vector<Pc> begins;
  Lists<uint32_t> successors;

  Pc end(uint32_t block) const { return begins[std::min<size_t>(block + 1, begins.size() - 1)]; }
};

TextBlocks split(const Code& code, Budget& budget) {
  std::vector<Pc> begins = {0, code.size()};
  for (Pc pc = 0; pc < code.size(); ++pc) {
    if (!transfers_control(code.operation(pc))) continue;
    const size_t before = begins.size();
    begins.push_back(pc + 1);
    add_destinations(code, pc, begins);
    budget.spend(100 * (begins.size() - before));
  }
  std::sort(begins.begin(), begins.end());
  begins.erase(std::unique(begins.begin(), begins.end()), begins.end());

  Lists<uint32_t> successors;
  std::vector<Pc> destinations;
  for (size_t next = 1; next < begins.size(); ++next) {
    const Pc last = begins[next] - 1;
    destinations.clear();
    transfers_control(code.operation(last)) ? add_destinations(code, last, destinations)
                                            : destinations.push_back(last + 1);
    std::sort(destinations.begin(), destinations.end());
    destinations.erase(std::unique(destinations.begin(), destinations.end()), destinations.end());
    for (const Pc pc : destinations)
      successors.push(std::lower_bound(begins.begin(), begins.end(), pc) - begins.begin());
    successors.close();
  }
  successors.close();
  return {std::move(begins), std::move(successors)};
}

/// The search takes the latest successor first, which keeps the result close to the order of the text.
std::vector<uint32_t> reverse_postorder(const TextBlocks& text) {
  std::vector<uint32_t> order;
  std::vector<bool> seen(text.begins.size());
  std::vector<std::pair<uint32_t, size_t>> path = {{0, text.successors[0].size()}};
  seen[0] = true;
  while (!path.empty()) {
    auto& [block, untried] = path.back();
    if (untried == 0) {
      order.push_back(block);
      path.pop_back();
    } else if (const uint32_t next = text.successors[block][--untried]; !seen[next]) {
      seen[next] = true;
      path.emplace_back(next, text.successors[next].size());
    }
  }
  std::reverse(order.begin(), order.end());
  return order;
}

}  // namespace

ControlFlow::ControlFlow(const Code& code, Budget& budget) : block_of(code.size(), none), budget_(budget) {
  const TextBlocks text = split(code, budget);
  const std::vector<uint32_t> order = reverse_postorder(text);
  std::vector<BlockId> number(text.begins.size(), none);
  for (BlockId id = 0; id < order.size(); ++id) number[order[id]] = id;

  std::vector<std::pair<uint32_t, BlockId>> incoming;
  blocks.reserve(order.size());
  for (BlockId id = 0; id < order.size(); ++id) {
    Block& block = blocks.emplace_back(text.begins[order[id]], text.end(order[id]));
    std::fill(block_of.begin() + block.begin, block_of.begin() + block.end, id);
    for (const uint32_t next : text.successors[order[id]]) {
      successors.push(number[next]);
      incoming.emplace_back(number[next], id);
    }
    successors.close();
    block.returns = block.begin == block.end || is_return(code.operation(block.end - 1));
    block.quits = successors[id].empty() && (!block.returns || block.end - block.begin <= 1);
  }
  predecessors = Lists<BlockId>(size(), incoming);
  find_loops();
  find_unavoidable_blocks();
}

void ControlFlow::find_loops() {
  std::vector<BlockId> pending;
  for (BlockId header = size(); header-- > 0;) {
    if (predecessors[header].empty() || predecessors[header].back() < header) continue;
    const auto id = static_cast<LoopId>(loops.size());
    loops.push_back({header, header});
    blocks[header].loop = id;
    // Only a loop with a second entrance has a predecessor before its header, and that is no part of it.
    const auto add_predecessors = [&](BlockId block) {
      for (const BlockId from : predecessors[block]) {
        if (from > header) pending.push_back(from);
      }
    };
    add_predecessors(header);
    while (!pending.empty()) {
      const BlockId block = pending.back();
      pending.pop_back();
      LoopId outermost = blocks[block].loop;
      for (; outermost != none && loops[outermost].parent != none; budget_.spend(1))
        outermost = loops[outermost].parent;
      if (outermost == id) continue;
      (outermost == none ? blocks[block].loop : loops[outermost].parent) = id;
      loops[id].last = std::max(loops[id].last, outermost == none ? block : loops[outermost].last);
      add_predecessors(outermost == none ? block : loops[outermost].header);
    }
  }
}

/// A block is unavoidable if no earlier one jumps past it or ends the thread.
void ControlFlow::find_unavoidable_blocks() {
  BlockId furthest = 0;
  BlockId past_last_quit = 0;
  for (BlockId id = 0; id < size(); ++id) {
    Block& block = blocks[id];
    if (furthest <= id) block.sure_from = past_last_quit;
    if (successors[id].empty() && !block.quits) furthest = none;
    if (block.returns && !block.quits) past_last_quit = id + 1;
    for (const BlockId next : successors[id]) {
      if (blocks[next].quits) {
        past_last_quit = id + 1;
      } else {
        furthest = std::max(furthest, next);
      }
    }
  }
}

bool ControlFlow::contains(LoopId loop, BlockId block) const {
  LoopId around = blocks[block].loop;
  for (; around < loop; budget_.spend(1)) around = loops[around].parent;
  return around == loop;
}

LoopId ControlFlow::loop_headed_by(BlockId block) const {
  const LoopId loop = blocks[block].loop;
  return loop != none && loops[loop].header == block ? loop : none;
}

}  // namespace warploom::analysis

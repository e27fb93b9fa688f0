#include "emulator/program.hpp"

#include <algorithm>

namespace warploom::emulator {
namespace {

std::vector<uint32_t> successors(const std::vector<Op>& ops, uint32_t index) {
  const Op& op = ops[index];
  std::vector<uint32_t> next = op.targets;
  if (!op.has(Op::ends_flow) || op.guard != Program::always) next.push_back(index + 1);
  return next;
}

/// The ops that `first` leads to, itself included, each after all that a depth-first walk enters from it.
std::vector<uint32_t> postorder(const std::vector<Op>& ops, uint32_t first, uint32_t least) {
  std::vector<uint32_t> order;
  std::vector<bool> seen(ops.size() - least);
  std::vector<std::pair<uint32_t, std::vector<uint32_t>>> stack{{first, successors(ops, first)}};
  seen[first - least] = true;
  while (!stack.empty()) {
    auto& [index, rest] = stack.back();
    if (rest.empty()) {
      order.push_back(index);
      stack.pop_back();
      continue;
    }
    const uint32_t next = rest.back();
    rest.pop_back();
    if (seen[next - least]) continue;
    seen[next - least] = true;
    stack.emplace_back(next, successors(ops, next));
  }
  return order;
}

bool may_use_shared_memory(const Op& op) {
  using enum ptx::AddressSpace;
  if (op.form == nullptr) return false;
  const ptx::Operation operation = op.form->operation;
  if (operation != ptx::Operation::ld && operation != ptx::Operation::st && operation != ptx::Operation::atom)
    return op.has(Op::collective);
  return op.form->space() == generic || op.form->space() == shared_cta || op.form->space() == shared_cluster;
}

}  // namespace

Position Op::position() const {
  return instruction < function->instructions.size() ? function->instructions[instruction].position
                                                     : function->end_position;
}

std::string_view Program::mnemonic(const Op& op) const {
  const std::vector<ptx::Instruction>& instructions = op.function->instructions;
  return op.instruction < instructions.size() ? module->mnemonic_of(instructions[op.instruction]).text
                                              : "ret";
}

void rank_ops(std::vector<Op>& ops, uint32_t first) {
  // Nodes are numbered in postorder. The unranked nodes that lead to the highest unranked one are the loop
  // that it heads (Kosaraju), so they go on top of the stack.
  const std::vector<uint32_t> order = postorder(ops, first, first);
  std::vector<uint32_t> node_of(ops.size() - first);
  std::vector<uint32_t> stack(order.size());
  for (uint32_t node = 0; node < order.size(); ++node) node_of[order[node] - first] = stack[node] = node;
  std::vector<std::vector<uint32_t>> predecessors(order.size());
  for (uint32_t node = 0; node < order.size(); ++node) {
    for (const uint32_t next : successors(ops, order[node]))
      predecessors[node_of[next - first]].push_back(node);
  }

  constexpr uint32_t ranked = UINT32_MAX;
  std::vector<uint32_t> reached_by(order.size());
  for (uint32_t rank = 1; !stack.empty();) {
    const uint32_t head = stack.back();
    stack.pop_back();
    if (reached_by[head] == ranked) continue;
    reached_by[head] = ranked;
    ops[order[head]].rank = rank;
    const size_t body = stack.size();
    const auto reach_from = [&](uint32_t node) {
      for (const uint32_t before : predecessors[node]) {
        if (reached_by[before] == ranked || reached_by[before] == rank) continue;
        reached_by[before] = rank;
        stack.push_back(before);
      }
    };
    reach_from(head);
    for (size_t next = body; next < stack.size(); ++next) reach_from(stack[next]);
    std::sort(stack.begin() + static_cast<ptrdiff_t>(body), stack.end());
    ++rank;
  }
}

Bypass bypass_of(const Program& program, uint32_t barrier, uint32_t store) {
  const std::vector<Op>& ops = program.ops;
  const std::vector<uint32_t> behind = postorder(ops, barrier, 0);
  if (std::ranges::find(behind, store) == behind.end()) return Bypass::none;

  // The tail begins where the ways meet, and runs straight to the store.
  std::vector<bool> is_behind(ops.size());
  for (const uint32_t index : behind) is_behind[index] = true;
  uint32_t tail = barrier;
  for (uint32_t index = 0; index < ops.size(); ++index) {
    for (const uint32_t next : successors(ops, index)) {
      if (!is_behind[index] && next <= store) tail = std::max(tail, next);
    }
  }
  std::vector<bool> brought(program.widths.size());
  const auto mark_results = [&](const Op& op, bool value) {
    for (int result = 0; result < op.result_count; ++result) brought[op.result(result)] = value;
  };
  for (uint32_t index = barrier; index < tail; ++index) mark_results(ops[index], true);
  bool merges = false;
  for (uint32_t index = tail; index <= store; ++index) {
    const Op& op = ops[index];
    if (may_use_shared_memory(op)) return Bypass::onward;
    for (int source = 0; source < op.source_count(); ++source) merges = merges || brought[op.source(source)];
    mark_results(op, false);
  }
  return merges ? Bypass::merged_exit : Bypass::onward;
}

}  // namespace warploom::emulator

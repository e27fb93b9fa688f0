#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "check/flow/values.hpp"
#include "warploom/diagnostic.hpp"

namespace warploom::analysis {

/// One function with its control flow, liveness and values: what every analysis reads, and where it reports.
/// Building it, and anything that spends its budget, may throw `Budget::Exhausted`.
class Body {
 public:
  Body(const ptx::ResolvedFunction& resolved, std::vector<Diagnostic>& findings);
  Body(const Body&) = delete;
  Body& operator=(const Body&) = delete;

  Budget budget;
  Code code;
  ControlFlow flow;
  Lists<RegisterWord> live;
  Values values;

  const ptx::Function& function() const { return *code.resolved.function; }
  const Block& block_at(Pc pc) const { return flow.blocks[flow.block_of[pc]]; }
  /// The reachable instructions that do any of these, in the order of the text.
  std::vector<Pc> find(const OperationSet& operations) const;
  /// The value of an operand that is one register, or of an address's base; else `none`.
  ValueId value_of(Pc pc, int place) const;
  /// The value that decides where a thread goes from this block; `none` if there is one way only.
  ValueId condition_of(BlockId block) const;
  /// The instruction that computed a value, behind any copies; else `none`.
  Pc producer(ValueId value) const;

  /// Visits the values that `value` is made from: its inputs, or what its instruction reads.
  template <typename Visit>
  void for_each_dependency(ValueId value, Visit&& visit) const {
    if (values[value].kind == Value::Kind::result) {
      for (const Touch& read : code.reads[values[value].at]) visit(read.value);
    }
    for (const ValueId input : values.inputs(value)) visit(input);
  }

  /// Calls `update`, which says whether it changed anything, on each of `ids`, and again wherever a change
  /// has come round a loop.
  template <typename Update>
  void sweep(std::span<const ValueId> ids, Update&& update) {
    std::vector<ValueId> loop_merges;
    for (const ValueId id : ids) {
      update(id);
      if (values[id].kind == Value::Kind::merge && flow.loop_headed_by(values[id].at) != none)
        loop_merges.push_back(id);
    }
    if (loop_merges.empty()) return;
    std::vector<uint32_t> changed_in(values.size());
    for (uint32_t round = 1;; ++round) {
      budget.spend(4 * ids.size());
      ValueId first = none;
      for (const ValueId id : loop_merges) {
        if (!update(id)) continue;
        changed_in[id] = round;
        first = std::min(first, id);
      }
      if (first == none) return;
      bool is_stale = false;
      for (auto id = std::upper_bound(ids.begin(), ids.end(), first); id != ids.end(); ++id) {
        if (!values.follows_sibling(*id) || id[-1] != *id - 1) {
          is_stale = false;
          for_each_dependency(*id, [&](ValueId input) { is_stale = is_stale || changed_in[input] == round; });
        }
        if (is_stale && update(*id)) changed_in[*id] = round;
      }
    }
  }

  /// These values and all that they depend on, in rising order. The search does not look behind a result
  /// whose instruction `is_opaque`.
  std::vector<ValueId> slice(std::vector<ValueId> roots, bool (*is_opaque)(Operation)) const;

  void report(Pc pc, Severity severity, std::string_view code, std::string message,
              std::vector<Field> fields = {});
  /// For a fault that many paths may lead to: an instruction gets one finding of each severity at most.
  void report_once(Pc pc, Severity severity, std::string_view code, std::string message,
                   std::vector<Field> fields = {});

 private:
  std::vector<Diagnostic>& findings_;
  std::set<std::pair<Pc, Severity>> reported_once_;
};

}  // namespace warploom::analysis

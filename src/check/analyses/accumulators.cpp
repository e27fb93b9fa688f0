// Finds MMA instructions whose work is lost: in the whole function, or in every trip of a loop but the last.

#include <fmt/core.h>

#include <algorithm>

#include "check/analyses/analyses.hpp"
#include "check/flow/evaluation.hpp"

namespace warploom::analysis {
namespace {

/// How many MMA instructions apart two steps of one sum are looked for.
constexpr size_t neighbourhood = 128;

int accumulator_place(const Code& code, Pc pc) {
  return code.operation(pc) == Operation::wgmma_mma_async ? 0 : 3;
}

/// Marks what values and instructions are needed by others.
class Needs {
 public:
  Needs(const Body& body, const std::vector<std::optional<bool>>& scale_d)
      : body_(body), scale_d_(scale_d), values_(body.values.size()), instructions_(body.code.size()) {}

  /// Forgets all marks. From now on, nothing outside `loop` is followed.
  void confine_to(LoopId loop) {
    loop_ = loop;
    ++round_;
  }
  bool has(Pc pc) const { return instructions_[pc] == round_; }
  bool has_value(ValueId id) const { return values_[id] == round_; }

  void need(Pc pc) {
    if (std::exchange(instructions_[pc], round_) == round_) return;
    for (const Touch& read : body_.code.reads[pc]) {
      if (read.place != 0 || scale_d_[pc] != false) need_value(read.value);
    }
  }
  void need_value(ValueId id) {
    if (std::exchange(values_[id], round_) != round_) pending_.push_back(id);
  }

  void propagate() {
    while (!pending_.empty()) {
      const ValueId id = pending_.back();
      pending_.pop_back();
      if (!follows(body_.values[id])) continue;
      if (body_.values[id].kind == Value::Kind::result) need(body_.values[id].at);
      for (const ValueId input : body_.values.inputs(id)) need_value(input);
    }
  }

 private:
  bool follows(const Value& value) const {
    if (loop_ == none) return true;
    if (value.kind < Value::Kind::result) return false;
    return body_.flow.contains(loop_,
                               value.kind == Value::Kind::merge ? value.at : body_.flow.block_of[value.at]);
  }

  const Body& body_;
  const std::vector<std::optional<bool>>& scale_d_;
  std::vector<uint32_t> values_;
  std::vector<uint32_t> instructions_;
  std::vector<ValueId> pending_;
  uint32_t round_ = 1;
  LoopId loop_ = none;
};

class Accumulators {
 public:
  Accumulators(Body& body, std::vector<Pc> mmas)
      : body_(body),
        code_(body.code),
        mmas_(std::move(mmas)),
        scale_d_(find_constant_scale_d(body)),
        needs_(body, scale_d_),
        feeds_(code_.size()) {
    for (const Pc pc : mmas_) {
      if (const Pc previous = previous_step(pc); previous < pc) ++feeds_[previous];
    }
  }

  void run() {
    for (Pc pc = 0; pc < code_.size(); ++pc) {
      if (body_.flow.block_of[pc] != none && code_.has_effect(pc)) needs_.need(pc);
    }
    // A function's results in registers are read by its caller, which no instruction shows.
    if (std::any_of(code_.resolved.results.begin(), code_.resolved.results.end(),
                    [](auto result) { return result.is_register(); }))
      return;
    needs_.propagate();

    std::vector<std::pair<uint32_t, Pc>> in_loops;
    for (size_t index = 0; index < mmas_.size(); ++index) {
      const Pc pc = mmas_[index];
      if (!needs_.has(pc)) {
        if (feeds_[pc] == 0) report_unused(index);
      } else if (const LoopId loop = body_.block_at(pc).loop; loop != none) {
        in_loops.emplace_back(loop, pc);
      }
    }
    const Lists<Pc> by_loop(body_.flow.loops.size(), in_loops);
    for (LoopId loop = 0; loop < body_.flow.loops.size(); ++loop) {
      if (!by_loop[loop].empty()) check_loop(loop, by_loop[loop]);
    }
  }

 private:
  bool restarts(Pc pc) const { return scale_d_[pc] == false; }

  /// Stands for a whole operand when two are compared.
  ValueId first_value(Pc pc, int place) const {
    const std::span<const Touch> reads = code_.reads_of(pc, place);
    return reads.empty() ? none : body_.values.source(reads[0].value);
  }

  /// The MMA whose result this one adds to, or `none`.
  Pc previous_step(Pc pc) const {
    ValueId sum = restarts(pc) ? none : first_value(pc, accumulator_place(code_, pc));
    if (sum != none && body_.values[sum].kind == Value::Kind::choice) sum = body_.values.inputs(sum)[0];
    const Pc producer = body_.producer(sum);
    return producer != none && code_.is_mma(producer) ? producer : none;
  }

  /// Whether `later` is the next step of the sum that `dropped` belongs to, but starts from something else.
  bool restarts_sum(Pc dropped, Pc later, std::span<const Pc> nearby) const {
    if (code_.form(dropped).shape != code_.form(later).shape) return false;
    const Pc previous = previous_step(later);
    if (previous != none && feeds_[previous] == 1) return false;
    const ValueId sum = first_value(later, accumulator_place(code_, later));
    const bool is_carried = sum != none && !restarts(later) && body_.values[sum].kind == Value::Kind::merge;
    if (is_carried) return sum == first_value(dropped, accumulator_place(code_, dropped));
    // Tiles side by side may start from one constant, but not from one loaded or computed sum.
    const bool forks_sum = sum == first_value(dropped, accumulator_place(code_, dropped)) &&
                           body_.producer(sum) != none && !code_.is_move(body_.producer(sum));
    if (forks_sum || overwrites(later, dropped)) return true;
    // Products that share an operand, or whose operands meet in a third, are tiles side by side.
    const ValueId a = first_value(dropped, 1);
    const ValueId b = first_value(later, 2);
    const bool shares_a = a == first_value(later, 1);
    const bool shares_b = b == first_value(dropped, 2);
    if (shares_a || shares_b) return shares_a && shares_b;
    body_.budget.spend(nearby.size());
    return std::none_of(nearby.begin(), nearby.end(),
                        [&](Pc other) { return first_value(other, 1) == a && first_value(other, 2) == b; });
  }

  bool overwrites(Pc later, Pc earlier) const {
    return !code_.writes[later].empty() && code_.writes[later][0].reg == code_.writes[earlier][0].reg;
  }

  void report_unused(size_t index) {
    const Pc pc = mmas_[index];
    const size_t first = index - std::min(index, neighbourhood);
    const std::span<const Pc> nearby =
        std::span(mmas_).subspan(first, std::min(index + neighbourhood, mmas_.size()) - first);
    for (const Pc later : nearby.subspan(index - first + 1)) {
      body_.budget.spend(1);
      if (!restarts_sum(pc, later, nearby)) continue;
      return body_.report(
          later, Severity::warning, "accumulator-not-chained",
          fmt::format("this does not add to the result of the {} at line {}, which nothing else uses "
                      "either, so that partial sum is dropped",
                      code_.form(pc).name, code_.line(pc)),
          {{"dropped_line", code_.line(pc)}});
    }
    const std::string name = code_.register_name(code_.writes[pc][0].reg);
    body_.report(
        pc, Severity::warning, "missing-op",
        fmt::format("fragment d is never stored: nothing comes of {} or the rest of this result", name),
        {{"op", "store"}, {"operand", "d"}, {"name", name}});
  }

  template <typename Visit>
  void for_each_instruction(LoopId loop, Visit&& visit) {
    for (BlockId id = body_.flow.loops[loop].header; id <= body_.flow.loops[loop].last; ++id) {
      const Block& block = body_.flow.blocks[id];
      body_.budget.spend(4 * (1 + block.end - block.begin));
      if (!body_.flow.contains(loop, id)) continue;
      for (Pc pc = block.begin; pc < block.end; ++pc) visit(pc);
    }
  }

  /// A trip's work survives if it has an effect within the loop, or the next trip computes with it.
  void check_loop(LoopId loop, std::span<const Pc> mmas) {
    const BlockId header = body_.flow.loops[loop].header;
    std::vector<ValueId> carried;
    needs_.confine_to(loop);
    for_each_instruction(loop, [&](Pc pc) {
      if (code_.operation(pc) != Operation::mov) needs_.need(pc);
    });
    needs_.propagate();
    // Values are in the order of their blocks, so the loop's merges lie before the results of its first MMA.
    for (ValueId id = code_.writes[mmas[0]].empty() ? 0 : code_.writes[mmas[0]][0].value; id-- > 0;) {
      const Value& value = body_.values[id];
      if (value.kind == Value::Kind::merge && value.at == header && needs_.has_value(id))
        carried.push_back(id);
      if (value.kind == Value::Kind::result && body_.flow.block_of[value.at] < header) break;
    }
    needs_.confine_to(loop);
    for (const ValueId id : carried) needs_.need_value(id);
    for_each_instruction(loop, [&](Pc pc) {
      if (code_.has_effect(pc)) needs_.need(pc);
    });
    needs_.propagate();
    for (const Pc pc : mmas) {
      const Pc previous = previous_step(pc);
      if (needs_.has(pc) || (previous != none && body_.block_at(previous).loop == loop)) continue;
      body_.report(pc, Severity::warning, "accumulator-not-chained",
                   "this starts its sum anew in every trip of the loop, and only the last trip's is used, so "
                   "the others are dropped",
                   {{"dropped_line", code_.line(pc)}});
    }
  }

  Body& body_;
  const Code& code_;
  std::vector<Pc> mmas_;
  std::vector<std::optional<bool>> scale_d_;
  Needs needs_;
  std::vector<uint32_t> feeds_;  ///< of each MMA, how many later ones add to its result
};

}  // namespace

void check_accumulators(Body& body) {
  std::vector<Pc> mmas = body.find(mma_operations);
  if (!mmas.empty()) return Accumulators(body, std::move(mmas)).run();
  const std::vector<Pc> loads = body.find({Operation::wmma_load_a});
  if (loads.empty() || !body.code.has_any({Operation::wmma_load_b}) || !body.function().is_kernel ||
      body.code.has_any({Operation::call}))
    return;
  body.report(loads[0], Severity::warning, "missing-op",
              "fragments a and b are loaded, but nothing multiplies them", {{"op", "mma"}, {"operand", "a"}});
}

}  // namespace warploom::analysis

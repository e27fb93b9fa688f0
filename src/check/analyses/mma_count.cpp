// Compares the multiply-adds of one trip of the K loop with those of the tile that the author expects.

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "check/analyses/analyses.hpp"
#include "check/flow/evaluation.hpp"

namespace warploom::analysis {
namespace {

int64_t volume(MmaShape shape) { return int64_t{shape.m} * shape.n * shape.k; }

/// The least and most multiply-adds over all paths.
struct Work {
  int64_t least = 0;
  int64_t most = 0;

  static constexpr int64_t unbounded = int64_t{1} << 48;

  bool is(int64_t work) const { return least == work && most == work; }
  void add(Work more) {
    *this = {std::min(least + more.least, unbounded), std::min(most + more.most, unbounded)};
  }
};

void include_path(std::optional<Work>& paths, Work path) {
  paths = paths ? Work{std::min(paths->least, path.least), std::max(paths->most, path.most)} : path;
}

/// The trips of a loop that ends in `i += step; if (i OP bound) repeat`, all three being constants.
std::optional<int64_t> constant_trips(Body& body, LoopId loop) {
  const Code& code = body.code;
  const BlockId header = body.flow.loops[loop].header;
  const std::span<const BlockId> ways = body.flow.predecessors[header];
  if (ways.size() != 2) return std::nullopt;
  // Some compilers leave the loop in one block and jump back in the next.
  const bool only_jumps =
      body.flow.successors[ways[1]].size() == 1 && body.flow.predecessors[ways[1]].size() == 1;
  const BlockId deciding = only_jumps ? body.flow.predecessors[ways[1]][0] : ways[1];
  const Pc branch = body.flow.blocks[deciding].end - 1;
  const Pc test =
      code.operation(branch) == Operation::bra ? body.producer(body.value_of(branch, Touch::guard)) : none;
  if (test == none || code.operation(test) != Operation::setp || code.form(test).roles.size() != 3)
    return std::nullopt;
  const Pc step = body.producer(body.value_of(test, 1));
  if (step == none || code.operation(step) != Operation::add || body.value_of(step, 1) == none)
    return std::nullopt;
  const ValueId counter = body.values.source(body.value_of(step, 1));
  if (body.values[counter].kind != Value::Kind::merge || body.values[counter].at != header)
    return std::nullopt;
  const Pc start = body.producer(body.values.inputs(counter)[0]);
  if (start == none || code.operation(start) != Operation::mov ||
      body.producer(body.values.inputs(counter)[1]) != step)
    return std::nullopt;

  const OperandAt wanted[] = {{start, 1}, {step, 2}, {test, 2}};
  body.budget.spend(body.values.size());
  const Evaluation evaluate(body, wanted);
  const auto first = evaluate(start, 1).constant();
  const auto stride = evaluate(step, 2).constant();
  const auto bound = evaluate(test, 2).constant();
  if (!first || !stride || !bound) return std::nullopt;
  const bool branch_repeats =
      body.flow.block_of[code.resolved.destination(code.symbol(branch, 0)) % code.size()] ==
      (only_jumps ? ways[1] : header);
  const bool repeats_if = branch_repeats != code.instruction(branch).guard->negated;
  const ptx::Form& form = code.form(test);
  for (int64_t trips = 1; trips <= 1024; ++trips) {
    const auto reached =
        static_cast<int64_t>(static_cast<uint64_t>(*first) + static_cast<uint64_t>(*stride) * trips);
    const std::optional<bool> truth =
        compare(form.get(ptx::ModifierGroup::comparison), form.type(), reached, *bound);
    if (truth != repeats_if) return truth ? std::optional(trips) : std::nullopt;
  }
  return std::nullopt;
}

class MmaCount {
 public:
  MmaCount(Body& body, Tile tile)
      : body_(body),
        flow_(body.flow),
        tile_(tile),
        own_(flow_.size()),
        loops_(flow_.loops.size() + 1),
        arriving_(flow_.size()) {}

  void run() {
    for (const Pc pc : body_.find(mma_operations)) {
      const int64_t work = volume(body_.code.form(pc).shape);
      own_[flow_.block_of[pc]].add({body_.code.guarded(pc) ? 0 : work, work});
      Level& level = level_of(body_.block_at(pc).loop);
      level.first_mma = std::min(level.first_mma, pc);
    }
    for (LoopId loop = 0; loop < flow_.loops.size(); ++loop) {
      if (loops_[loop].first_mma != none || loops_[loop].has_inner)
        level_of(flow_.loops[loop].parent).has_inner = true;
    }
    for (LoopId loop = 0; loop < flow_.loops.size(); ++loop) {
      if (loops_[loop].first_mma != none || loops_[loop].has_inner) measure(loop);
    }
    if (!level_of(none).has_inner) measure(none);
    pair_remainders();
    for (LoopId loop = 0; loop < flow_.loops.size(); ++loop) judge(loop);
    judge(none);
  }

 private:
  /// A loop, or the function itself.
  struct Level {
    Pc first_mma = none;     ///< of its own, outside inner loops
    bool has_inner = false;  ///< an inner loop multiplies
    Work trip;
    bool keeps_rolled = false;  ///< it has `.pragma "nounroll"`
    LoopId twin = none;         ///< the other of an unrolled loop and its remainder
  };

  /// nvcc unrolls a loop by a power of two, and leaves the odd trips to a second loop that it marks
  /// "nounroll". The two are one K loop, and the tile may be stated for either.
  void pair_remainders() {
    const ptx::Function& function = body_.function();
    for (const ptx::Statement& statement : function.statements) {
      if (statement.kind != ptx::Statement::Kind::pragma || statement.before >= flow_.block_of.size())
        continue;
      const BlockId block = flow_.block_of[statement.before];
      if (block != none && std::ranges::count(function.pragmas[statement.index].strings, "nounroll") != 0)
        level_of(flow_.blocks[block].loop).keeps_rolled = true;
    }
    LoopId previous = none;
    for (BlockId block = 0; block < flow_.size(); ++block) {
      const LoopId loop = flow_.loop_headed_by(block);
      if (loop == none || loops_[loop].first_mma == none || loops_[loop].has_inner) continue;
      if (previous != none && flow_.loops[previous].parent == flow_.loops[loop].parent &&
          is_remainder(loops_[loop], loops_[previous])) {
        loops_[loop].twin = previous;
        loops_[previous].twin = loop;
      }
      previous = loop;
    }
  }

  static bool is_remainder(const Level& rest, const Level& unrolled) {
    const int64_t each = rest.trip.most;
    const int64_t factor = unrolled.trip.most / std::max<int64_t>(each, 1);
    return rest.keeps_rolled && !unrolled.keeps_rolled && rest.trip.is(each) &&
           unrolled.trip.is(each * factor) && std::has_single_bit(static_cast<uint64_t>(factor));
  }

  Level& level_of(LoopId loop) { return loop == none ? loops_.back() : loops_[loop]; }

  void measure(LoopId loop) {
    const BlockId first = loop == none ? 0 : flow_.loops[loop].header;
    const BlockId last = loop == none ? flow_.size() - 1 : flow_.loops[loop].last;
    body_.budget.spend(last - first);
    std::fill(arriving_.begin() + first, arriving_.begin() + last + 1, std::nullopt);
    arriving_[first] = Work{};
    std::optional<Work> whole;
    for (BlockId block = first; block <= last; ++block) {
      if (!arriving_[block] || !flow_.contains(loop, block)) continue;
      Work work = *arriving_[block];
      work.add(work_in(block, loop));
      // A thread that returns before any MMA has no tile to compute.
      if (loop == none && flow_.blocks[block].returns && work.most > 0) include_path(whole, work);
      for (const BlockId next : flow_.successors[block]) {
        if (loop != none && next == first) include_path(whole, work);
        if (next <= block || next > last || (work.most == 0 && flow_.blocks[next].quits)) continue;
        include_path(arriving_[next], work);
      }
    }
    level_of(loop).trip = whole.value_or(Work{0, Work::unbounded});
  }

  /// All the work of an inner loop is counted at its header.
  Work work_in(BlockId block, LoopId loop) {
    if (flow_.blocks[block].loop == loop) return own_[block];
    const LoopId inner = flow_.loop_headed_by(block);
    if (inner == none || flow_.loops[inner].parent != loop || loops_[inner].trip.most == 0) return {};
    const std::optional<int64_t> trips = constant_trips(body_, inner);
    return trips ? Work{*trips * loops_[inner].trip.least, *trips * loops_[inner].trip.most}
                 : Work{0, Work::unbounded};
  }

  /// The K loop is the innermost one that multiplies, or one around it if the loops between have constant
  /// counts.
  void judge(LoopId innermost) {
    const Level& level = level_of(innermost);
    if (level.first_mma == none || level.has_inner) return;
    const int64_t wanted = volume({tile_.m, tile_.n, tile_.k});
    if (level.twin != none && loops_[level.twin].trip.is(wanted)) return;
    for (LoopId loop = innermost;; loop = flow_.loops[loop].parent) {
      if (level_of(loop).trip.is(wanted)) return;
      if (loop == none || flow_.loops[loop].parent == none) break;
    }
    const MmaShape shape = body_.code.form(level.first_mma).shape;
    const int64_t each = volume(shape);
    const int64_t expected = (wanted + each - 1) / each;
    const char* const where = innermost == none ? "the kernel" : "one trip of this loop";
    std::string message = fmt::format("a {}x{}x{} tile takes {}{} of {}, but ", tile_.m, tile_.n, tile_.k,
                                      wanted % each == 0 ? "" : "less than ", expected, name(shape));
    Field actual{"actual", level.trip.most / each};
    if (level.trip.least == level.trip.most) {
      message += fmt::format("{} has {}", where, level.trip.most / each);
    } else {
      message += fmt::format("the count in {} cannot be determined: it depends on the path taken", where);
      actual.value = "unknown";
    }
    body_.report(level.first_mma, Severity::warning, "mma-count-mismatch", std::move(message),
                 {{"expected", expected}, actual});
  }

  Body& body_;
  const ControlFlow& flow_;
  Tile tile_;
  std::vector<Work> own_;  ///< of each block
  std::vector<Level> loops_;
  std::vector<std::optional<Work>> arriving_;
};

}  // namespace

bool check_mma_count(Body& body, Tile tile) {
  using enum Operation;
  const std::vector<Pc> mmas = body.find({wmma_mma, mma, wgmma_mma_async, tcgen05_mma, tcgen05_mma_ws});
  if (mmas.empty()) return false;
  const char* const obstacle =
      body.code.has_any(tcgen05_mma_operations) ? "tcgen05.mma takes its shape from a register"
      : !body.function().is_kernel              ? "this MMA is in a called function, not in the kernel"
                                                : nullptr;
  if (obstacle == nullptr) {
    MmaCount(body, tile).run();
  } else {
    body.report(mmas[0], Severity::warning, "mma-count-mismatch",
                fmt::format("the count of MMA instructions cannot be determined: {}", obstacle),
                {{"expected", "unknown"}, {"actual", "unknown"}});
  }
  return true;
}

}  // namespace warploom::analysis

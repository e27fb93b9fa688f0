// A wgmma uses its registers at some time between its fence and the wait for its group:
//
//   write registers; wgmma.fence; wgmma.mma_async ...; wgmma.commit_group; wgmma.wait_group; use registers
//
// Compilers move copies and arithmetic across these, and ptxas repairs that at a cost in speed, so those are
// notes.

#include <fmt/core.h>

#include <algorithm>

#include "check/analyses/analyses.hpp"
#include "check/flow/paths.hpp"

namespace warploom::analysis {
namespace {

using Step = PathWalker::Step;
using Direction = PathWalker::Direction;

/// One instruction's touch of one register.
struct Access {
  Pc pc = none;
  uint32_t reg = 0;

  explicit operator bool() const { return pc != none; }
};

class WgmmaOrder {
 public:
  explicit WgmmaOrder(Body& body)
      : body_(body), code_(body.code), walker_(body), marks_(code_.resolved.registers.size()) {}

  void check(Pc wgmma) {
    wgmma_ = wgmma;
    for (const Touch& write : code_.writes[wgmma]) marks_[write.reg] = {wgmma, Mark::accumulator};
    has_fragment_ = code_.form(wgmma).find("a") >= 0;
    for (const Touch& read : has_fragment_ ? code_.reads_of(wgmma, 1) : std::span<const Touch>())
      marks_[read.reg] = {wgmma, Mark::fragment};
    check_fence();
    check_wait();
  }

 private:
  enum class Mark : uint8_t { none, accumulator, fragment, copy };

  Mark mark_of(uint32_t reg) const { return marks_[reg].first == wgmma_ ? marks_[reg].second : Mark::none; }

  Access find_marked(Pc pc, std::span<const Touch> touches, std::initializer_list<Mark> wanted) const {
    for (const Touch& touch : touches) {
      const Mark mark = mark_of(touch.reg);
      if (mark != Mark::none && std::find(wanted.begin(), wanted.end(), mark) != wanted.end())
        return {pc, touch.reg};
    }
    return {};
  }

  /// Whether this is a wgmma on the same accumulator. Such a chain needs neither fence nor wait within it.
  bool continues_sum(Pc pc) const {
    if (code_.operation(pc) != Operation::wgmma_mma_async || code_.writes[pc].empty()) return false;
    const Mark mark = mark_of(code_.writes[pc][0].reg);
    return mark == Mark::accumulator || mark == Mark::copy;
  }

  /// Whether a move only hands one wgmma's result on to the next.
  bool relays_result(Pc pc) const {
    if (!code_.is_move(pc) || code_.reads[pc].empty()) return false;
    const ValueId source = body_.values.source(code_.reads[pc].back().value);
    return body_.values[source].passes_on() ||
           (body_.producer(source) != none && code_.is_mma(body_.producer(source)));
  }

  /// `nvcc -G` keeps every variable on its stack, which is addressed through %SP.
  bool is_debug_spill(Pc pc) const {
    if (code_.operation(pc) != Operation::st) return false;
    const std::span<const Touch> address = code_.reads_of(pc, 0);
    return !address.empty() && code_.register_name(address[0].reg) == "%SP" &&
           ptx::has_target_option(*code_.resolved.module, "debug");
  }

  void check_fence() {
    // A fence is stale once a commit follows it: it was meant for the group before.
    enum State : uint8_t { written = 1, stale = 2 };
    Access write;
    Access late;
    bool unfenced = false;
    const bool reached_entry = walker_.walk(wgmma_, Direction::backwards, [&](Pc pc, int& state) {
      const Operation operation = code_.operation(pc);
      if (operation == Operation::wgmma_fence || operation == Operation::call) return Step::end_path;
      if (operation == Operation::wgmma_commit_group) state |= stale;
      if (operation == Operation::wgmma_mma_async) {
        // That one's own check covers all before it, unless this one has more registers to ask about.
        if (state == 0 && !has_fragment_ && continues_sum(pc)) return Step::end_path;
        passed_wgmma_ = passed_wgmma_ || pc < wgmma_;
      } else if (const Access access =
                     find_marked(pc, code_.writes[pc], {Mark::accumulator, Mark::fragment})) {
        if (!late) late = access;
        if (!relays_result(pc) && (state & written) == 0) write = access;
        if (!relays_result(pc)) state |= written;
      }
      unfenced = state == (written | stale);
      return unfenced ? Step::end_walk : Step::go_on;
    });
    const bool follows_another = std::exchange(passed_wgmma_, false);
    const bool has_none = reached_entry && body_.function().is_kernel;
    if (unfenced || has_none) {
      if (follows_another && body_.flow.block_of[wgmma_] == unfenced_block_) return;
      unfenced_block_ = body_.flow.block_of[wgmma_];
      if (!write)
        return body_.report_once(wgmma_, Severity::warning, "wgmma-fence-missing",
                                 "no wgmma.fence comes before this wgmma, and the first one needs it", {});
      report_write(write, Severity::warning, "wgmma-fence-missing",
                   "with no wgmma.fence between that and this wgmma");
    } else if (late) {
      report_write(late, Severity::note, "wgmma-fence-early",
                   "after the wgmma.fence, so ptxas must add another");
    }
  }

  void report_write(Access write, Severity severity, std::string_view code, std::string_view rest) {
    const std::string name = code_.register_name(write.reg);
    body_.report_once(wgmma_, severity, code,
                      fmt::format("{} is written at line {}, {}", name, code_.line(write.pc), rest),
                      {{"name", name}, {"write_line", code_.line(write.pc)}});
  }

  /// A path's state counts the commits since the wgmma, up to `oldest`, and has two flags.
  enum WaitState : uint8_t { oldest = 7, waited = 8, sum_continued = 16 };

  void check_wait() {
    walker_.walk(wgmma_, Direction::forwards, [&](Pc pc, int& state) {
      const int commits = state & oldest;
      switch (code_.operation(pc)) {
        case Operation::call: return Step::end_path;
        case Operation::wgmma_commit_group: state += commits < oldest ? 1 : 0; return Step::go_on;
        case Operation::wgmma_wait_group:
          state |= waited;
          return commits == oldest || commits > code_.instruction(pc).operands[0].value ? Step::end_path
                                                                                        : Step::go_on;
        default: break;
      }
      if (!continues_sum(pc)) return judge_access(pc, state);
      state |= sum_continued;
      return has_fragment_ ? Step::go_on : Step::end_path;
    });
  }

  Step judge_access(Pc pc, int state) {
    const bool owns_sum = (state & sum_continued) == 0;
    const Access read =
        owns_sum ? find_marked(pc, code_.reads[pc], {Mark::accumulator, Mark::copy}) : Access();
    Access write = find_marked(pc, code_.writes[pc], {Mark::fragment});
    if (!write && owns_sum) write = find_marked(pc, code_.writes[pc], {Mark::accumulator});
    if (!read && !write) return Step::go_on;

    const std::string name = code_.register_name(read ? read.reg : write.reg);
    const std::vector<Field> fields = {{"name", name}, {"wgmma_line", code_.line(wgmma_)}};
    if (is_debug_spill(pc) || (code_.is_move(pc) && (read || relays_result(pc)))) {
      for (const Touch& copy : code_.writes[pc]) {
        if (read && mark_of(copy.reg) == Mark::none) marks_[copy.reg] = {wgmma_, Mark::copy};
      }
      if (std::exchange(last_moved_, wgmma_) == wgmma_) return Step::go_on;
      body_.report_once(
          pc, Severity::note, "wgmma-accumulator-moved",
          fmt::format(
              "{} is moved while the wgmma at line {} may be running, so ptxas may have to wait for it", name,
              code_.line(wgmma_)),
          fields);
      return Step::go_on;
    }
    const bool is_committed = (state & oldest) != 0;
    // Triton loads the next trip's A over this one's, behind a wait that leaves one group running.
    if (!read && mark_of(write.reg) == Mark::fragment && is_committed && (state & waited) != 0) {
      body_.report_once(pc, Severity::note, "wgmma-fragment-reused",
                        fmt::format("{} is written while the wgmma at line {} may be reading it, so ptxas "
                                    "has to wait or take another register",
                                    name, code_.line(wgmma_)),
                        fields);
      return Step::end_path;
    }
    const bool lacks_commit =
        !is_committed && ((state & waited) != 0 || !code_.has_any({Operation::wgmma_commit_group}));
    body_.report_once(
        pc, Severity::warning, lacks_commit ? "wgmma-commit-missing" : "wgmma-wait-missing",
        fmt::format("{} is {} while the wgmma at line {} may be running: {}", name, read ? "read" : "written",
                    code_.line(wgmma_),
                    lacks_commit ? "a wait covers only what wgmma.commit_group has put in a group"
                                 : "no wgmma.wait_group has waited for its group"),
        fields);
    return Step::end_walk;
  }

  Body& body_;
  const Code& code_;
  PathWalker walker_;
  std::vector<std::pair<Pc, Mark>> marks_;  ///< of each register: which wgmma last claimed it, and as what
  Pc wgmma_ = none;
  bool has_fragment_ = false;
  bool passed_wgmma_ = false;
  BlockId unfenced_block_ = none;
  Pc last_moved_ = none;
};

}  // namespace

void check_wgmma_order(Body& body) {
  const std::vector<Pc> wgmmas = body.find({Operation::wgmma_mma_async});
  if (wgmmas.empty()) return;
  WgmmaOrder order(body);
  for (const Pc pc : wgmmas) order.check(pc);
}

}  // namespace warploom::analysis

// All lanes of a warp must execute an aligned barrier together, and one without a thread count waits for all
// warps.

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "check/analyses/analyses.hpp"
#include "check/analyses/uniformity.hpp"

namespace warploom::analysis {
namespace {

using enum Operation;

/// The blocks between a branch and the place where its paths meet again.
struct Region {
  /// The first aligned barrier, and the first that waits for the whole block.
  Pc barrier = none;
  Pc block_barrier = none;
  uint32_t paths_with_barrier = 0;  ///< a bit for each of the branch's successors
  bool rejoins = false;             ///< else all paths but one end the thread
  bool leaves_loop = false;         ///< some threads leave the branch's loop while others go round it
};

class Barriers {
 public:
  explicit Barriers(Body& body)
      : body_(body),
        code_(body.code),
        flow_(body.flow),
        in_block_(flow_.size()),
        shortcuts_(flow_.size(), none) {}

  void run(std::span<const Pc> barriers) {
    std::vector<ValueId> conditions;
    for (const Pc pc : barriers) {
      Region& own = in_block_[flow_.block_of[pc]];
      own.paths_with_barrier = 1;
      if (!code_.form(pc).aligned()) continue;
      own.barrier = std::min(own.barrier, pc);
      if (waits_for_block(pc)) own.block_barrier = std::min(own.block_barrier, pc);
      conditions.push_back(body_.value_of(pc, Touch::guard));
    }
    if (conditions.empty()) return;
    for (BlockId block = 0; block < flow_.size(); ++block) conditions.push_back(body_.condition_of(block));
    const std::vector<Variation> variations = find_variation(body_, std::move(conditions));

    for (const Pc pc : barriers) {
      const ValueId guard = body_.value_of(pc, Touch::guard);
      if (guard == none || !code_.form(pc).aligned()) continue;
      if (variations[guard].between_lanes() || (variations[guard].between_warps && waits_for_block(pc))) {
        report_divergence(pc, pc, variations[guard]);
      }
    }
    for (BlockId block = flow_.size(); block-- > 0;) {
      const ValueId condition = body_.condition_of(block);
      if (condition != none &&
          (variations[condition].between_lanes() || variations[condition].between_warps)) {
        judge_branch(block, variations[condition]);
      }
    }
  }

 private:
  bool waits_for_block(Pc pc) const {
    return code_.operation(pc) != barrier_cluster_arrive && code_.form(pc).find("count") < 0;
  }

  /// Goes through the blocks in order, noting which paths reach each, until one block is all that is left.
  Region explore(BlockId branch) {
    const LoopId loop = flow_.blocks[branch].loop;
    const BlockId next_trip = flow_.size();
    Region region;
    std::map<BlockId, uint32_t> pending;
    const auto follow = [&](BlockId from, BlockId to, uint32_t paths) {
      if (flow_.blocks[to].quits) return;
      if (loop != none && to == flow_.loops[loop].header) {
        pending[next_trip] |= paths;
      } else if (!flow_.contains(loop, to)) {
        region.leaves_loop = true;
      } else if (to > from) {
        pending[to] |= paths;
      }
    };
    uint32_t path = 1;
    for (const BlockId next : flow_.successors[branch])
      follow(branch, next, std::exchange(path, std::rotl(path, 1)));

    while (!pending.empty()) {
      body_.budget.spend(16);
      const auto [block, paths] = *pending.begin();
      pending.erase(pending.begin());
      const bool is_joint = !std::has_single_bit(paths);
      region.rejoins = region.rejoins || is_joint;
      if (is_joint && pending.empty() && !region.leaves_loop && region.paths_with_barrier == 0)
        shortcuts_[branch] = block;
      if (block == next_trip || (pending.empty() && (is_joint || region.barrier != none))) break;
      const Region& own = in_block_[block];
      if (region.barrier == none) region.barrier = own.barrier;
      if (region.block_barrier == none) region.block_barrier = own.block_barrier;
      if (own.paths_with_barrier != 0) region.paths_with_barrier |= paths;
      if (shortcuts_[block] < next_trip) {
        follow(block, shortcuts_[block], paths);
      } else {
        for (const BlockId next : flow_.successors[block]) follow(block, next, paths);
      }
    }
    return region;
  }

  /// The first of a kind of barrier in a loop.
  Pc barrier_in(LoopId loop, Pc Region::* kind) {
    for (BlockId block = flow_.loops[loop].header; block <= flow_.loops[loop].last; ++block) {
      body_.budget.spend(1);
      if (in_block_[block].*kind != none && flow_.contains(loop, block)) return in_block_[block].*kind;
    }
    return none;
  }

  void judge_branch(BlockId block, Variation variation) {
    const Region region = explore(block);
    const Pc branch = flow_.blocks[block].end - 1;
    const LoopId loop = flow_.blocks[block].loop;
    const auto kind = variation.between_lanes() ? &Region::barrier : &Region::block_barrier;
    const bool several_paths_have_barriers = std::popcount(region.paths_with_barrier) > 1;
    if (!variation.between_lanes()) {
      // Warps may take different roles, as long as each role has its barriers or ends.
      if (region.*kind == none || !region.rejoins || several_paths_have_barriers) return;
      return report_divergence(region.*kind, branch, variation);
    }
    const bool changes_trip_count = region.*kind == none && loop != none && !region.rejoins;
    const Pc barrier = changes_trip_count ? barrier_in(loop, kind) : region.*kind;
    if (barrier == none) return;
    // Hardware does not wait for threads that have exited, and much working code ends its surplus threads
    // that way.
    const bool others_exit = !region.rejoins && !region.leaves_loop && !several_paths_have_barriers;
    if (!others_exit || !(variation.on_input || flow_.blocks[block].returns))
      return report_divergence(barrier, branch, variation);
    body_.report_once(
        barrier, Severity::note, "barrier-after-exit",
        fmt::format(
            "some lanes of a warp may have exited before this aligned barrier, by the branch at line {}",
            code_.line(branch)),
        {{"branch_line", code_.line(branch)}});
  }

  /// `cause` is the branch, or the barrier itself if its guard is to blame.
  void report_divergence(Pc barrier, Pc cause, Variation variation) {
    const std::string what =
        cause == barrier ? "its guard" : fmt::format("the branch at line {}", code_.line(cause));
    const char* const rule = variation.between_lanes()
                                 ? "all lanes of a warp must execute this aligned barrier together"
                                 : "this barrier waits for the whole block";
    const char* const fault = variation.between_lanes() ? "depends on the thread" : "lets some warps skip it";
    body_.report_once(barrier, Severity::warning, "divergent-barrier",
                      fmt::format("{}, but {} {}", rule, what, fault), {{"branch_line", code_.line(cause)}});
  }

  Body& body_;
  const Code& code_;
  const ControlFlow& flow_;
  std::vector<Region> in_block_;
  std::vector<BlockId> shortcuts_;  ///< where the paths of a later branch meet, if they pass no barrier
};

}  // namespace

void check_barriers(Body& body) {
  const std::vector<Pc> barriers =
      body.find({barrier_sync, barrier_arrive, barrier_red, barrier_cluster_arrive, barrier_cluster_wait});
  if (!barriers.empty()) Barriers(body).run(barriers);
}

}  // namespace warploom::analysis

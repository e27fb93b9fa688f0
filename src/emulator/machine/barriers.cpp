#include "emulator/machine/barriers.hpp"

#include <algorithm>

#include "emulator/machine/accessor.hpp"
#include "emulator/reports/reports.hpp"
#include "support/fail.hpp"

namespace warploom::emulator {
namespace {

/// Lanes have exited without coming to an aligned barrier. That is a fault if they went round it and carried
/// on, as their last store shows, and none if they just left early.
void check_absence(const Site& site, const std::string& waiting, Warp& absent, LaneMask lanes) {
  const Program& program = absent.program;
  if (absent.last_store == nullptr || !program.ops[site.op].has(Op::aligned)) return;
  const Site other = site_of(absent, *absent.last_store, first_lane(lanes));
  // The walk over the function is made once for each pair of ops.
  if (!absent.cluster.worker.reported.emplace(site.op, other.op, "").second) return;
  const Bypass bypass = bypass_of(program, site.op, other.op);
  if (bypass == Bypass::none) return;
  const auto message = [&] {
    return fmt::format("{} has with it only {}; others go past it, to {}", describe(site), waiting,
                       describe_other(other));
  };
  report(site, bypass == Bypass::onward ? Severity::error : Severity::note, "divergent-barrier", message,
         &other);
}

void complete_if_full(NamedBarrier& barrier, Block& block) {
  const uint32_t expected = barrier.expected != 0 ? barrier.expected : block.live_warps;
  if (barrier.arrivals == 0 || barrier.arrivals < expected) return;
  for (size_t index = 0; barrier.expected == 0 && expected < block.warps.size() && index < block.warps.size();
       ++index) {
    Warp& warp = *block.warps[index];
    if (warp.live != 0 || warp.last_store == nullptr) continue;
    check_absence(site_of(*block.warps[barrier.first_warp], *barrier.op, 0),
                  fmt::format("warps {} of its block", describe_set(barrier.arrived)), warp, all_lanes);
    warp.last_store = nullptr;
  }
  for (const int index : EachLane(barrier.waiting)) {
    Warp& warp = *block.warps[index];
    warp.clock.join(barrier.clock);
    warp.awaiting = false;
    warp.barrier_result = barrier.voters << 16 | barrier.votes;
  }
  barrier.clock.clear();
  barrier = {.clock = std::move(barrier.clock)};
}

void complete_if_full(Cluster& cluster) {
  const auto arrived = [&](const Warp& warp) { return warp.cluster_arrivals > cluster.barrier_generation; };
  const auto absent = [&](const Warp& warp) { return warp.live != 0 && !arrived(warp); };
  if (std::ranges::any_of(cluster.warps, absent) || std::ranges::none_of(cluster.warps, arrived)) return;
  ++cluster.barrier_generation;
  cluster.barrier_released = cluster.barrier_gathering;
}

void check_initialisation(Warp& warp, const Op& op, int lane, const Mbarrier& barrier) {
  const Stamp& stamp = barrier.initialisation;
  if (!warp.cluster.machine.options.check_ordering || warp.clock[stamp.actor] >= stamp.time) return;
  const Site site = site_of(warp, op, lane);
  const Site other = site_of(warp.cluster, stamp, 0);
  const auto message = [&] {
    return fmt::format("{} uses an mbarrier that is initialised by {}; no barrier orders the two",
                       describe(site), describe_other(other));
  };
  report(site, Severity::error, "shared-race", message, &other);
}

}  // namespace

void release_into(Clock& clock, Warp& warp, bool releases) {
  if (releases) {
    clock.join(warp.clock);
    warp.tick();
    return;
  }
  clock.join(warp.fenced);
  for (Actor actor = warp.cluster.actors.warps; actor < warp.clock.times.size(); ++actor) {
    clock.raise(actor, warp.clock[actor]);
  }
}

void arrive_at_barrier(Warp& warp, const Op& op, uint32_t number, uint32_t threads, bool waits,
                       LaneMask votes) {
  Block& block = warp.block;
  const Site site = site_of(warp, op, first_lane(warp.live));
  if (number >= block.barriers.size() || threads % warp_size != 0) {
    fault(site, "invalid-barrier",
          fmt::format("{} names barrier {} for {} threads; barriers are 0 to 15, and take whole warps",
                      describe(site), number, threads));
  }
  NamedBarrier& barrier = block.barriers[number];
  const uint32_t expected = threads / warp_size == block.warps.size() ? 0 : threads / warp_size;
  if (barrier.arrivals != 0 && barrier.expected != expected) {
    const Site other = site_of(*block.warps[barrier.first_warp], *barrier.op, 0);
    const auto count = [&](uint32_t warps) { return (warps == 0 ? block.warps.size() : warps) * warp_size; };
    fault(
        site, "invalid-barrier",
        fmt::format("{} arrives at barrier {} for {} threads, while {} has arrived there for {}",
                    describe(site), number, count(expected), describe_other(other), count(barrier.expected)),
        &other);
  }
  if (barrier.arrivals++ == 0) {
    barrier.op = &warp.program.ops[site.op];
    barrier.first_warp = warp.index_in_block;
  }
  barrier.expected = expected;
  barrier.arrived |= 1U << warp.index_in_block;
  barrier.votes += std::popcount(votes & warp.live);
  barrier.voters += std::popcount(warp.live);
  if (waits) barrier.waiting |= 1U << warp.index_in_block;
  warp.awaiting = waits;
  warp.last_store = nullptr;
  release_into(barrier.clock, warp, true);
  complete_if_full(barrier, block);
}

void arrive_at_cluster_barrier(Warp& warp, bool releases) {
  ++warp.cluster_arrivals;
  release_into(warp.cluster.barrier_gathering, warp, releases);
  complete_if_full(warp.cluster);
}

bool wait_at_cluster_barrier(Warp& warp) {
  if (warp.cluster.barrier_generation < std::max(warp.cluster_arrivals, 1U)) return false;
  warp.cluster_waits = warp.cluster_arrivals;
  warp.clock.join(warp.cluster.barrier_released);
  return true;
}

void release_barriers_without(Warp& exited) {
  for (NamedBarrier& barrier : exited.block.barriers) complete_if_full(barrier, exited.block);
  if (exited.cluster.blocks.size() > 1 || !exited.cluster.barrier_gathering.times.empty()) {
    complete_if_full(exited.cluster);
  }
}

void check_bypass(Warp& warp, const Op& op, LaneMask waiting, LaneMask exiting) {
  check_absence(site_of(warp, op, first_lane(waiting)),
                fmt::format("lanes {} of its warp", describe_set(waiting)), warp, exiting);
}

std::pair<Mbarrier&, Block&> mbarrier_at(Warp& warp, const Op& op, int lane, uint64_t address,
                                         ptx::AddressSpace space) {
  const Accessor accessor(warp, op,
                          space == ptx::AddressSpace::generic ? ptx::AddressSpace::shared_cluster : space, 0);
  const Place place = accessor.locate(lane, address, sizeof(uint64_t), sizeof(uint64_t));
  Block& block = *place.region->block;
  const auto found = block.mbarriers.find(place.offset);
  if (found == block.mbarriers.end() || !found->second.valid) {
    const Site site = site_of(warp, op, lane);
    fault(site, "uninitialised-mbarrier",
          fmt::format("{} uses the mbarrier at {}, which {}", describe(site),
                      describe_place(block.shared, place.offset),
                      found == block.mbarriers.end()
                          ? "is not initialised, or not before a barrier that this thread has passed"
                          : "has been invalidated"));
  }
  check_initialisation(warp, op, lane, found->second);
  return {found->second, block};
}

void update(Mbarrier& barrier, const Warp& warp, int64_t arrivals, int64_t bytes) {
  warp.cluster.activity.progressed = true;
  barrier.pending -= arrivals;
  barrier.bytes += bytes;
  if (barrier.pending != 0 || barrier.bytes != 0) return;
  barrier.gathering.raise(barrier.actor, barrier.time++);
  barrier.released = barrier.gathering;
  barrier.pending = barrier.expected;
  ++barrier.phase;
}

}  // namespace warploom::emulator

#include "emulator/machine/cluster.hpp"

#include <algorithm>
#include <utility>

#include "emulator/machine/accessor.hpp"
#include "emulator/machine/barriers.hpp"
#include "emulator/ordering/dependent_launch.hpp"
#include "emulator/reports/reports.hpp"
#include "support/fail.hpp"

namespace warploom::emulator {
namespace {

uint64_t shared_size(const Machine& machine) {
  return uint64_t{machine.program.reserved_shared_bytes} + machine.program.static_shared_bytes +
         machine.shape.shared_bytes;
}

/// A block's shared memory is gone when it exits, so it must know by then that the others are done with it.
void check_visits(Cluster& cluster, const Block& block) {
  for (const Block::Visit& visit : block.visits) {
    const bool outlived = visit.stamp.time == 0 || std::ranges::any_of(block.warps, [&](const Warp* warp) {
                            return warp->clock[visit.stamp.actor] >= visit.stamp.time ||
                                   warp->cluster_waits > visit.cluster_arrivals;
                          });
    if (outlived) continue;
    const Site site = site_of(cluster, visit.stamp, 0);
    report(site, Severity::error, "exited-block-access", [&] {
      return fmt::format(
          "{} reaches into the shared memory of {}, which may have exited by then; that block has to wait "
          "for the "
          "access, as at a cluster barrier",
          describe(site), describe_block(cluster.machine, block.coordinates));
    });
  }
}

/// The same holds of its own bulk copies that read that memory.
void check_bulk_reads(Warp& warp) {
  const Stamp& stamp = warp.last_bulk_read;
  if (warp.clock[stamp.actor] >= stamp.time) return;
  const Site site = site_of(warp.cluster, stamp, 0);
  report(site, Severity::note, "bulk-wait-at-exit", [&] {
    return describe(site) +
           " may still be reading shared memory when its block exits; no cp.async.bulk.wait_group has "
           "completed it";
  });
}

}  // namespace

Cluster::Cluster(Machine& machine, Worker& worker)
    : machine(machine),
      worker(worker),
      actors{static_cast<uint32_t>(machine.shape.cluster.count()) * machine.warps_in_block},
      blocks(machine.shape.cluster.count()) {
  witness.actors = actors;
  witness.log = &machine.release_log;
  for (uint32_t rank = 0; rank < blocks.size(); ++rank) {
    Block& block = blocks[rank];
    block.rank = rank;
    block.shared_bytes.resize(shared_size(machine));
    block.shared = {.kind = Region::Kind::shared,
                    .name = "shared memory",
                    .address = window_base(Window::shared) + (uint64_t{rank} << rank_shift) +
                               machine.program.shared_begin,
                    .bytes = block.shared_bytes,
                    .block = &block};
    if (machine.options.check_ordering) {
      block.shared_undefined.resize(block.shared_bytes.size());
      block.shared.undefined = block.shared_undefined.data();
      block.shared.add_shadow(Shadow::Users::cluster);
    }
    for (uint32_t warp = 0; warp < machine.warps_in_block; ++warp) {
      block.warps.push_back(&warps.emplace_back(*this, block, warp));
    }
  }
}

uint64_t Cluster::footprint(const Machine& machine) {
  const Program& program = machine.program;
  const uint64_t warp = program.image.size() * sizeof(uint32_t) + sizeof(Warp) +
                        uint64_t{program.routines[0].frame_bytes} * warp_size * 2;
  return machine.shape.cluster.count() * (warp * machine.warps_in_block + 3 * shared_size(machine));
}

void Cluster::start(uint32_t index_in_grid) {
  index = index_in_grid;
  for (Block& block : blocks) {
    block.coordinates = machine.block_at(index, block.rank);
    block.live_warps = machine.warps_in_block;
    block.steps = 0;
    std::ranges::fill(block.shared_bytes, poison);
    std::ranges::fill(block.shared_undefined, 1);
    if (const uint32_t reserved = machine.program.reserved_shared_bytes; reserved != 0) {
      std::fill_n(block.shared_bytes.data(), reserved, std::byte{0});
      Place{&block.shared}.define(reserved);
    }
    if (block.shared.shadow) block.shared.shadow->clear();
    for (NamedBarrier& barrier : block.barriers) {
      if (barrier.arrivals != 0) barrier = {};
    }
    block.mbarriers.clear();
    block.visits.clear();
  }
  for (Warp& warp : warps) warp.start();
  live_warps = actors.warps;
  idleness = barrier_generation = mbarrier_count = 0;
  waits_outside_ = false;
  barrier_gathering.clear();
  if (!released_at.empty()) released_at = {};
  early_accesses.clear();
  arena.release();
}

bool Cluster::advance() {
  constexpr int turns_before_yielding = 4;
  for (int turns_waited = 0; turns_waited < turns_before_yielding; turns_waited += waits_outside_ ? 1 : 0) {
    activity = {};
    for (Warp& warp : warps) {
      if (warp.live != 0) warp.run();
    }
    if (activity.progressed) {
      idleness = 0;
      if (machine.anyone_waits.load(std::memory_order_relaxed)) ++machine.epoch;
    } else if (idleness != 0 || activity.vain_looks != 0) {
      idleness += 1 + activity.vain_looks;
    }
    count_steps(idleness != 0);
    if (live_warps == 0) {
      for (const Block& block : blocks) check_visits(*this, block);
      report_early_accesses(*this);
      return true;
    }
    if (machine.stopping.load(std::memory_order_relaxed)) throw Halt();
    waits_outside_ = activity.looked_outside || (waits_outside_ && !activity.progressed);
    const bool stuck = idleness > patience && !waits_outside_;
    if (stuck || (!activity.moved && !activity.progressed)) report_deadlock(*this, 0);
  }
  return false;
}

void Cluster::count_steps(bool idle) {
  const uint64_t counted = std::exchange(thread_instructions, 0);
  if (!idle) machine.thread_instructions.fetch_add(counted, std::memory_order_relaxed);
  for (Block& block : blocks) {
    const uint64_t steps = std::exchange(block.recent_steps, 0);
    block.steps += idle ? 0 : steps;
    if (block.steps <= machine.options.limits.steps || block.live_warps == 0) continue;
    const Warp& busiest = **std::ranges::max_element(
        block.warps, {}, [](const Warp* warp) { return warp->live == 0 ? 0 : warp->cycles + 1; });
    fail<LimitError>(
        "{} has passed the limit of {} instructions and its warp {} is still running, at line {}; if that is "
        "no "
        "endless loop, raise the limit of steps (--max-steps)",
        describe_block(machine, block.coordinates), machine.options.limits.steps, busiest.index_in_block,
        machine.program.ops[busiest.paths.back().pc].position().line);
  }
}

void Cluster::retire(Warp& warp) {
  check_bulk_reads(warp);
  --warp.block.live_warps;
  --live_warps;
  activity.progressed = true;
  release_barriers_without(warp);
}

}  // namespace warploom::emulator

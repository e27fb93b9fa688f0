#include "emulator/ordering/flags.hpp"

#include <utility>

namespace warploom::emulator {
namespace {

using ptx::Modifier;

bool leaves_cluster(const Reach& reach, Semantics semantics) {
  return semantics.beyond_cluster && reach.region->kind == Region::Kind::global;
}

/// Calls `visit` with each address of a reach, but not twice running with the same.
template <typename Visitor>
void each_address(const Reach& reach, Visitor visit) {
  uint64_t previous = 0;
  for (const int lane : EachLane(reach.lanes)) {
    const uint64_t address = reach.region->address + reach.offsets[lane];
    if (address != previous) visit(address);
    previous = address;
  }
}

bool matters(const Warp& warp) {
  return warp.program.acquires && warp.cluster.machine.options.check_ordering;
}

}  // namespace

Semantics semantics_of(const ptx::Form& form, bool strong) {
  const Modifier order = form.get(ptx::ModifierGroup::semantics);
  const Modifier scope = form.get(ptx::ModifierGroup::scope);
  const bool both = order == Modifier::acq_rel || order == Modifier::sc ||
                    (order == Modifier::none && form.operation == ptx::Operation::fence);
  const bool counts = form.has(Modifier::add) || form.has(Modifier::inc) || form.has(Modifier::dec);
  return {.strong = strong || (order != Modifier::none && order != Modifier::weak),
          .acquires = both || order == Modifier::acquire,
          .releases = both || order == Modifier::release,
          .beyond_cluster = scope != Modifier::cta && scope != Modifier::cluster,
          .counts = counts};
}

std::unique_lock<std::mutex> lock_if_global(Warp& warp, const Reach& reach) {
  return reach.region->kind == Region::Kind::global ? std::unique_lock(warp.cluster.machine.mutex)
                                                    : std::unique_lock<std::mutex>();
}

void rest_if_repeated(Warp& warp, const Op& op, LaneMask lanes, const Reach& reach, Slot memo) {
  uint64_t hash = lanes;
  const auto mix = [&](uint64_t value) { hash = std::rotl((hash ^ value) * 0x9e3779b97f4a7c15, 29); };
  for (const int lane : EachLane(reach.lanes)) {
    mix(reach.offsets[lane]);
    for (int result = 0; result < op.result_count; ++result) mix(warp.get(op.result(result), lane));
  }
  const int first = first_lane(reach.lanes);
  if (std::exchange(warp.wides(memo)[first], hash) != hash) {
    warp.cluster.activity.progressed = true;
    return;
  }
  if (reach.region->kind == Region::Kind::global) warp.cluster.activity.looked_outside = true;
  warp.rest(op, Wait::Kind::memory, reach.region->address + reach.offsets[first]);
}

void observe(Warp& warp, const Reach& reach, Semantics semantics) {
  if (!matters(warp)) return;
  const auto& nearby = warp.cluster.released_at;
  const auto& anywhere = warp.cluster.machine.released_at;
  const bool looks_outside = leaves_cluster(reach, semantics);
  each_address(reach, [&](uint64_t address) {
    if (const auto found = nearby.find(address); found != nearby.end()) {
      (semantics.acquires ? warp.clock : warp.observed).join(found->second);
    }
    if (!looks_outside) return;
    if (const auto found = anywhere.find(address); found != anywhere.end()) {
      SharedReleases& known = semantics.acquires ? warp.clock.releases : warp.observed_remotely;
      known = joined(known, found->second);
      if (semantics.counts && !semantics.acquires)
        warp.clock.counted = joined(warp.clock.counted, found->second);
    }
  });
  if (semantics.acquires) warp.tick();
}

void release(Warp& warp, const Reach& reach, Semantics semantics, bool continues) {
  if (!matters(warp)) return;
  Machine& machine = warp.cluster.machine;
  const Clock& released = semantics.releases ? warp.clock : warp.fenced;
  const bool tells_outside = leaves_cluster(reach, semantics);
  const SharedReleases published = !tells_outside ? nullptr
                                   : semantics.releases
                                       ? machine.release_log.publish(warp.cluster.index, warp.clock)
                                       : warp.published;
  each_address(reach, [&](uint64_t address) {
    if (!continues) {
      warp.cluster.released_at.erase(address);
      if (reach.region->kind == Region::Kind::global) machine.released_at.erase(address);
    }
    if (!released.times.empty()) warp.cluster.released_at[address].join(released);
    if (!published) return;
    SharedReleases& known = machine.released_at[address];
    known = joined(known, published);
  });
  if (semantics.releases) warp.tick();
}

void fence(Warp& warp, Semantics semantics) {
  if (semantics.acquires) {
    warp.clock.join(warp.observed);
    if (semantics.beyond_cluster) warp.clock.releases = joined(warp.clock.releases, warp.observed_remotely);
  }
  if (semantics.releases) {
    warp.fenced = warp.clock;
    if (semantics.beyond_cluster && matters(warp)) {
      warp.published = warp.cluster.machine.release_log.publish(warp.cluster.index, warp.clock);
    }
  }
  warp.tick();
}

void fence_async_proxy(Warp& warp) {
  const Actors actors = warp.cluster.actors;
  Clock& clock = warp.clock;
  clock.raise(actors.of(Stream::fenced, warp.index), warp.now());
  for (uint32_t other = 0; other < actors.warps; ++other) {
    clock.raise(actors.of(Stream::fenced_late, other), clock[actors.of(Stream::threads, other)]);
    clock.raise(actors.of(Stream::fenced_copies, other), clock[actors.of(Stream::copies, other)]);
  }
  warp.tick();
}

}  // namespace warploom::emulator

#include "emulator/instructions/families.hpp"
#include "emulator/machine/barriers.hpp"
#include "emulator/ordering/flags.hpp"

// Barriers and fences. A barrier is two ops: the warp arrives, then waits.

namespace warploom::emulator {
namespace {

using ptx::Modifier;
using ptx::Operation;

/// The sources are the barrier, the count and the vote. `Op::mode` says whether the warp waits.
void arrive(Warp& warp, const Op& op, LaneMask lanes) {
  const int lane = first_lane(lanes);
  arrive_at_barrier(warp, op, warp.words(op.source(0))[lane], warp.words(op.source(1))[lane], op.mode != 0,
                    warp.predicate(op.source(2)));
}

void wait(Warp& warp, const Op& op, LaneMask lanes) {
  if (warp.awaiting)
    return warp.block_at(op, Wait::Kind::barrier, warp.words(op.source(0))[first_lane(lanes)] % 16);
  if (op.result_count == 0) return;
  const uint32_t votes = warp.barrier_result & 0xffff;
  const uint32_t voters = warp.barrier_result >> 16;
  for (const int lane : EachLane(lanes))
    warp.set(op.result(), lane, op.form->has(Modifier::and_) ? votes / voters : votes);
}

void arrive_in_cluster(Warp& warp, const Op& op, LaneMask /*lanes*/) {
  arrive_at_cluster_barrier(warp, !op.form->has(Modifier::relaxed));
}

void wait_in_cluster(Warp& warp, const Op& op, LaneMask /*lanes*/) {
  if (!wait_at_cluster_barrier(warp)) warp.block_at(op, Wait::Kind::cluster_barrier);
}

void publish_mbarriers(Warp& warp) {
  for (auto& [offset, barrier] : warp.block.mbarriers) {
    barrier.fenced =
        barrier.fenced || warp.clock[barrier.initialisation.actor] >= barrier.initialisation.time;
  }
}

void fence_memory(Warp& warp, const Op& op, LaneMask /*lanes*/) {
  if (op.form->has(Modifier::mbarrier_init)) publish_mbarriers(warp);
  fence(warp, semantics_of(*op.form, true));
}

void fence_proxy(Warp& warp, const Op& /*op*/, LaneMask /*lanes*/) {
  publish_mbarriers(warp);
  fence_async_proxy(warp);
}

void translate_barrier(Translator& t) {
  const bool waits = t.operation() != Operation::barrier_arrive;
  const Slots sources{t.source("barrier"), t.source_or("count", 0),
                      t.has_operand("c") ? t.source("c") : Program::always};
  t.emit(arrive, {}, sources, Op::collective | Op::decides).mode = waits ? 1 : 0;
  if (waits) t.emit(wait, t.results(), {sources[0]});
}

}  // namespace

bool translate_synchronisation(Translator& t) {
  switch (t.operation()) {
    case Operation::barrier_sync:
    case Operation::barrier_arrive:
    case Operation::barrier_red: translate_barrier(t); break;
    case Operation::barrier_cluster_arrive: t.emit(arrive_in_cluster, {}, {}, Op::collective); break;
    case Operation::barrier_cluster_wait: t.emit(wait_in_cluster, {}, {}); break;
    case Operation::fence: t.emit(fence_memory, {}, {}); break;
    case Operation::fence_proxy:
      // The other proxies see all writes at once here.
      if (t.has(Modifier::async) || t.has(Modifier::async_generic)) t.emit(fence_proxy, {}, {});
      break;
    default: return false;
  }
  return true;
}

}  // namespace warploom::emulator

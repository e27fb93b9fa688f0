#pragma once

#include "emulator/machine/cluster.hpp"

// The barriers of blocks and clusters, and mbarriers: their counting, and the order that they give.

namespace warploom::emulator {

/// A warp arrives at a named barrier for `threads` threads, or 0 for all. If it `waits`, its `awaiting` holds
/// until the barrier completes, when `barrier_result` has the votes in its low half and the voters in its
/// high half.
void arrive_at_barrier(Warp& warp, const Op& op, uint32_t number, uint32_t threads, bool waits,
                       LaneMask votes);

void arrive_at_cluster_barrier(Warp& warp, bool releases);
/// Returns whether the warp is through.
bool wait_at_cluster_barrier(Warp& warp);

/// Barriers for all threads do not wait for a warp that has exited.
void release_barriers_without(Warp& exited);

/// Lanes exit while others of their warp wait at `op`. Reports it if they went round it.
void check_bypass(Warp& warp, const Op& op, LaneMask waiting, LaneMask exiting);

/// What a warp passes on when it arrives. A relaxed arrival passes on only what it has fenced, and the
/// asynchronous work that it has seen complete.
void release_into(Clock& clock, Warp& warp, bool releases);

/// The initialised mbarrier at a generic address, and its block. Anything else is a fault.
std::pair<Mbarrier&, Block&> mbarrier_at(Warp& warp, const Op& op, int lane, uint64_t address,
                                         ptx::AddressSpace space);

/// Changes the counts of an mbarrier's current phase, and completes the phase if nothing is left.
void update(Mbarrier& barrier, const Warp& warp, int64_t arrivals, int64_t bytes);

}  // namespace warploom::emulator

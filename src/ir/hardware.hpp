#pragma once

#include "ir/builder.hpp"

// The ops that stand for one piece of the GPU each: barriers, copy engines and tensor cores.
namespace warploom::ir {

/// True in one lane of the warp, the same each time.
Value elect(Builder& b);
/// The value of the lane whose index differs in the bits of `lanes`.
Value shuffle_xor(Value value, int lanes);
void warp_barrier(Builder& b);
/// Waits for `threads` threads at the barrier `id`, from 1 to 15.
void named_barrier(Value id, int threads);
void block_barrier(Builder& b);
/// Without `release`, the arrival publishes none of this thread's writes, and costs no fence.
void cluster_arrive(Builder& b, bool release);
/// Waits until every thread of the cluster has arrived or exited.
void cluster_wait(Builder& b);

/// Waits until the kernels before this one have finished. No global access but a prefetch may come earlier.
void grid_wait(Builder& b);
/// Lets the next kernel start, as far as its own `grid_wait`.
void grid_release(Builder& b);

void grow_registers(Builder& b, int to);
void shrink_registers(Builder& b, int to);

inline constexpr int mbarrier_bytes = 8;

void mbarrier_init(Value barrier, int arrivals);
/// Makes initialised barriers visible to TMA and to the cluster, once a block or cluster barrier has
/// followed.
void mbarrier_publish(Builder& b);
void mbarrier_arrive(Value barrier);
/// Arrives, and makes the phase wait for `bytes` more of copies.
void mbarrier_expect(Value barrier, Input bytes);
/// Waits for the end of the phase of that parity. On a new barrier, parity 1 has ended.
/// What other blocks stored before the end is seen only with `Scope::cluster`.
void mbarrier_wait(Value barrier, Input parity, Scope scope = Scope::block);
/// Stores 2 or 4 registers in a block of the cluster, and counts their bytes on that block's barrier.
void store_async(Value cluster, Value registers, Value barrier);

/// Copies the first `valid_bytes` of `bytes` (4, 8 or 16), and fills the rest with zeros.
void copy_async(Value shared, Value global, Input valid_bytes, int bytes);
void copy_commit(Builder& b);
void copy_wait(Builder& b, int pending_groups);

/// Orders this thread's accesses to shared memory before those of TMA and wgmma.
void proxy_fence(Builder& b);
void tma_prefetch_map(Value map);
/// Brings a box into L2. `position` is an array, innermost dimension first.
void tma_prefetch(Value map, Value position);
Value cache_policy(Builder& b, Eviction eviction);
/// `blocks` has a bit for each block of the cluster that gets the box; the constant 0 means this block alone.
void tma_load(Value map, Value position, Value shared, Value barrier, Input blocks, Value policy);
void tma_store(Value map, Value position, Value shared);
void tma_commit(Builder& b);
/// Waits until all but the last groups of stores have read their shared memory.
void tma_wait_read(Builder& b, int pending_groups);

/// Loads 1, 2 or 4 matrices of 8 x 8 16-bit elements. Lane 8 i + r gives the address of row r of matrix i.
Value ldmatrix(Value row_address, int matrices, bool transpose);
void stmatrix(Value row_address, Value registers, bool transpose);

/// `*d = a @ b + c` on one warp's fragments.
void mma_manual(const MmaInstruction& instruction, Value a, Value b, Value c, Value d);

/// Orders earlier uses of the accumulators before the next wgmma.
void wgmma_fence(Builder& b);
/// Starts `*accumulator = a @ transpose(b) + (accumulate ? *accumulator : 0)` over one instruction's worth of
/// the tiles' columns, from column `k`. The accumulator may not be touched until a wait has covered it.
void wgmma(Value accumulator, Value a, Value b, int k, Value accumulate);
void wgmma_commit(Builder& b);
void wgmma_wait(Builder& b, int pending_groups);

}  // namespace warploom::ir

#include "ir/hardware.hpp"

namespace warploom::ir {
namespace {

void effect(Builder& b, OpKind kind, int64_t attribute = 0) { b.append(kind, {}, {}, {attribute}); }

void effect(OpKind kind, std::initializer_list<Value> operands, int64_t attribute = 0) {
  operands.begin()->builder().append(kind, {}, operands, {attribute});
}

}  // namespace

Value elect(Builder& b) { return b.append(OpKind::elect, Scalar::pred, {}); }
Value shuffle_xor(Value value, int lanes) {
  return value.builder().append(OpKind::shuffle_xor, value.type(), {value}, {lanes});
}

void warp_barrier(Builder& b) { effect(b, OpKind::warp_barrier); }
void named_barrier(Value id, int threads) { effect(OpKind::named_barrier, {id}, threads); }
void block_barrier(Builder& b) { effect(b, OpKind::block_barrier); }
void cluster_arrive(Builder& b, bool release) { effect(b, OpKind::cluster_arrive, release ? 1 : 0); }
void cluster_wait(Builder& b) { effect(b, OpKind::cluster_wait); }
void grid_wait(Builder& b) { effect(b, OpKind::grid_wait); }
void grid_release(Builder& b) { effect(b, OpKind::grid_release); }
void grow_registers(Builder& b, int to) { effect(b, OpKind::grow_registers, to); }
void shrink_registers(Builder& b, int to) { effect(b, OpKind::shrink_registers, to); }

void mbarrier_init(Value barrier, int arrivals) { effect(OpKind::mbarrier_init, {barrier}, arrivals); }
void mbarrier_publish(Builder& b) { effect(b, OpKind::mbarrier_publish); }
void mbarrier_arrive(Value barrier) { effect(OpKind::mbarrier_arrive, {barrier}); }

void mbarrier_expect(Value barrier, Input bytes) {
  effect(OpKind::mbarrier_expect, {barrier, barrier.builder().u32(bytes)});
}

void mbarrier_wait(Value barrier, Input parity, Scope scope) {
  effect(OpKind::mbarrier_wait, {barrier, barrier.builder().u32(parity)}, scope > Scope::block ? 1 : 0);
}

void store_async(Value cluster, Value registers, Value barrier) {
  effect(OpKind::store_async, {cluster, registers, barrier});
}

void copy_async(Value shared, Value global, Input valid_bytes, int bytes) {
  effect(OpKind::copy_async, {shared, global, shared.builder().u32(valid_bytes)}, bytes);
}
void copy_commit(Builder& b) { effect(b, OpKind::copy_commit); }
void copy_wait(Builder& b, int pending_groups) { effect(b, OpKind::copy_wait, pending_groups); }

void proxy_fence(Builder& b) { effect(b, OpKind::proxy_fence); }
void tma_prefetch_map(Value map) { effect(OpKind::tma_prefetch_map, {map}); }
void tma_prefetch(Value map, Value position) { effect(OpKind::tma_prefetch, {map, position}); }

Value cache_policy(Builder& b, Eviction eviction) {
  return b.append(OpKind::cache_policy, Scalar::u64, {}, {static_cast<int64_t>(eviction)});
}

void tma_load(Value map, Value position, Value shared, Value barrier, Input blocks, Value policy) {
  effect(OpKind::tma_load, {map, position, shared, barrier, map.builder().u32(blocks), policy});
}

void tma_store(Value map, Value position, Value shared) {
  effect(OpKind::tma_store, {map, position, shared});
}
void tma_commit(Builder& b) { effect(b, OpKind::tma_commit); }
void tma_wait_read(Builder& b, int pending_groups) { effect(b, OpKind::tma_wait_read, pending_groups); }

Value ldmatrix(Value row_address, int matrices, bool transpose) {
  return row_address.builder().append(OpKind::ldmatrix, Type::array(Scalar::u32, matrices), {row_address},
                                      {transpose ? 1 : 0});
}

void stmatrix(Value row_address, Value registers, bool transpose) {
  effect(OpKind::stmatrix, {row_address, registers}, transpose ? 1 : 0);
}

void mma_manual(const MmaInstruction& instruction, Value a, Value b, Value c, Value d) {
  const MmaManual mma{a.id(), b.id(), c.id(), d.id(), instruction.shape, instruction.a, instruction.b};
  a.builder().append(mma.to_op());
}

void wgmma_fence(Builder& b) { effect(b, OpKind::wgmma_fence); }

void wgmma(Value accumulator, Value a, Value b, int k, Value accumulate) {
  effect(OpKind::wgmma, {accumulator, a, b, accumulate}, k);
}
void wgmma_commit(Builder& b) { effect(b, OpKind::wgmma_commit); }
void wgmma_wait(Builder& b, int pending_groups) { effect(b, OpKind::wgmma_wait, pending_groups); }

}  // namespace warploom::ir

#pragma once

#include <cstdint>

namespace warploom::ptx {

/// What an instruction does, apart from its modifiers and types. Spellings that mean the same share one
/// operation: `bar.sync` and `barrier.cta.sync` are both `barrier_sync`.
// clang-format off
enum class Operation : uint8_t {
  // Arithmetic. Plain `mul` and `mad` are the floating-point ones, and `mad` is `fma`.
  add, addc, sub, subc, mul, mul_lo, mul_hi, mul_wide, fma, mad_lo, mad_hi, mad_wide, madc_lo, madc_hi,
  mul24_lo, mul24_hi, mad24_lo, mad24_hi, sad, div, div_full, rem, abs, neg, min, max, dp4a, dp2a_lo, dp2a_hi,
  testp, copysign, rcp, sqrt, rsqrt, sin, cos, lg2, ex2, tanh,
  // Bits.
  popc, clz, bfind, fns, brev, bfe, bfi, szext, bmsk, and_, or_, xor_, not_, cnot, lop3, shf_l, shf_r, shl, shr,
  prmt,
  // Comparison and selection.
  set, setp, selp, slct,
  // Moves and conversions. `mov_pack` joins a vector into a scalar, and `mov_unpack` splits one.
  mov, mov_pack, mov_unpack, cvt, cvt_pack, cvta, cvta_to, isspacep, mapa, getctarank,
  // Memory. `ldu` and `ld.global.nc` are `ld`.
  ld, st, st_async, st_bulk, atom, red, red_async, multimem_ld_reduce, multimem_st, multimem_red,
  prefetch, applypriority, discard, createpolicy, stacksave, stackrestore, alloca_,
  // Asynchronous copies.
  cp_async, cp_async_commit_group, cp_async_wait_group, cp_async_wait_all, cp_async_mbarrier_arrive,
  cp_async_bulk, cp_reduce_async_bulk, cp_async_bulk_prefetch,
  cp_async_bulk_tensor, cp_reduce_async_bulk_tensor, cp_async_bulk_prefetch_tensor,
  cp_async_bulk_commit_group, cp_async_bulk_wait_group, tensormap_replace, tensormap_cp_fenceproxy,
  // Control.
  bra, brx_idx, call, ret, exit, trap, brkpt, nanosleep, pmevent, setmaxnreg_inc, setmaxnreg_dec,
  griddepcontrol, clusterlaunchcontrol_try_cancel, clusterlaunchcontrol_query_cancel,
  // Synchronisation. `membar` is `fence`, and `membar.proxy` is `fence_proxy`.
  barrier_sync, barrier_arrive, barrier_red, bar_warp_sync, barrier_cluster_arrive, barrier_cluster_wait,
  fence, fence_proxy,
  mbarrier_init, mbarrier_inval, mbarrier_expect_tx, mbarrier_complete_tx,
  mbarrier_arrive, mbarrier_arrive_expect_tx, mbarrier_arrive_drop, mbarrier_arrive_drop_expect_tx,
  mbarrier_test_wait, mbarrier_test_wait_parity, mbarrier_try_wait, mbarrier_try_wait_parity,
  mbarrier_pending_count,
  // Across a warp.
  shfl, vote, match, redux, activemask, elect,
  // Tensor cores. The sparse forms have `Form::sparse()`.
  wmma_load_a, wmma_load_b, wmma_load_c, wmma_store, wmma_mma, mma, ldmatrix, stmatrix, movmatrix,
  wgmma_mma_async, wgmma_fence, wgmma_commit_group, wgmma_wait_group,
  tcgen05_alloc, tcgen05_dealloc, tcgen05_relinquish_alloc_permit, tcgen05_ld, tcgen05_ld_red, tcgen05_st,
  tcgen05_wait, tcgen05_cp, tcgen05_shift, tcgen05_mma, tcgen05_mma_ws, tcgen05_fence, tcgen05_commit,
  // Textures and surfaces.
  tex, tld4, txq, istypep, suld, sust, sured, suq,
  // Video. `Form::name` tells `vadd` from `vsub`.
  video_scalar, video_simd2, video_simd4,
};
// clang-format on

inline constexpr int operation_count = static_cast<int>(Operation::video_simd4) + 1;

}  // namespace warploom::ptx

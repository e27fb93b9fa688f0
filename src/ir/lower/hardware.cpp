#include <string>

#include "ir/lower/emitter.hpp"

namespace warploom::ir {
namespace {

constexpr int64_t all_lanes = 0xffffffff;

/// `[map, {x, y}]`, from an op whose first operands are those two.
ptx::Operand tensor_position(Emitter& out, const Op& op) {
  const std::array parts{out[op.operands[0]], out.vector(op.operands[1])};
  return out.module().group(ptx::Operand::Kind::tuple, parts);
}

std::string tensor_rank(const Emitter& out, const Op& op) {
  return std::to_string(out.operands(op.operands[1]).size()) + "d";
}

void lower_tma_load(Emitter& out, const Op& op) {
  std::vector operands{out.address(op.operands[2]), tensor_position(out, op), out.address(op.operands[3])};
  const bool multicast = out.kernel().constant(op.operands[4]) != 0;
  if (multicast) {
    operands.push_back(out.new_register(Scalar::u16));
    out.emit({"cvt.u16.u32"}, {operands.back(), out.in_register(op.operands[4])});
  }
  operands.push_back(out.in_register(op.operands[5]));
  out.emit(
      {"cp.async.bulk.tensor", tensor_rank(out, op), "shared::cluster.global.mbarrier::complete_tx::bytes",
       multicast ? "multicast::cluster" : "", "L2::cache_hint"},
      operands);
}

void lower_mbarrier_wait(Emitter& out, const Op& op) {
  const ptx::Name again = out.new_label();
  const ptx::Operand done = out.new_register(Scalar::pred);
  out.place(again);
  out.emit({"mbarrier.try_wait.parity", op.attribute(0) != 0 ? "acquire.cluster" : "", "shared::cta.b64"},
           {done, out.address(op.operands[0]), out[op.operands[1]]});
  out.guard_next(ptx::negated(done.name));
  out.emit({"bra"}, {ptx::named(again)});
}

}  // namespace

bool lower_hardware(Emitter& out, Id id) {
  const Op& op = out.kernel()[id];
  const ptx::Operand number = ptx::integer(op.attribute(0));
  const auto address = [&](size_t index) { return out.address(op.operands[index]); };
  switch (op.kind) {
    case OpKind::elect: {
      const std::array results{ptx::sink(), out.define(id)};
      out.emit({"elect.sync"},
               {out.module().group(ptx::Operand::Kind::pair, results), ptx::integer(all_lanes)});
      break;
    }
    case OpKind::shuffle_xor: {
      const ptx::Operand value = out.in_register(op.operands[0]);
      out.emit({"shfl.sync.bfly.b32"},
               {out.define(id), value, number, ptx::integer(warp_size - 1), ptx::integer(all_lanes)});
      break;
    }

    case OpKind::warp_barrier: out.emit({"bar.warp.sync"}, {ptx::integer(all_lanes)}); break;
    case OpKind::named_barrier: out.emit({"bar.sync"}, {out[op.operands[0]], number}); break;
    case OpKind::block_barrier: out.emit({"bar.sync"}, {ptx::integer(0)}); break;
    case OpKind::cluster_arrive:
      out.emit({"barrier.cluster.arrive", op.attribute(0) != 0 ? "release" : "relaxed", "aligned"});
      break;
    case OpKind::cluster_wait: out.emit({"barrier.cluster.wait.aligned"}); break;
    case OpKind::grid_wait: out.emit({"griddepcontrol.wait"}); break;
    case OpKind::grid_release: out.emit({"griddepcontrol.launch_dependents"}); break;
    case OpKind::grow_registers: out.emit({"setmaxnreg.inc.sync.aligned.u32"}, {number}); break;
    case OpKind::shrink_registers: out.emit({"setmaxnreg.dec.sync.aligned.u32"}, {number}); break;

    case OpKind::mbarrier_init: out.emit({"mbarrier.init.shared.b64"}, {address(0), number}); break;
    case OpKind::mbarrier_publish: out.emit({"fence.mbarrier_init.release.cluster"}); break;
    case OpKind::mbarrier_arrive: {
      const bool is_remote = out.kernel()[op.operands[0]].type.space == Space::cluster;
      out.emit({"mbarrier.arrive", is_remote ? "shared::cluster" : "shared::cta", "b64"},
               {ptx::sink(), address(0)});
      break;
    }
    case OpKind::mbarrier_expect:
      out.emit({"mbarrier.arrive.expect_tx.shared::cta.b64"}, {ptx::sink(), address(0), out[op.operands[1]]});
      break;
    case OpKind::mbarrier_wait: lower_mbarrier_wait(out, op); break;
    case OpKind::store_async:
      out.emit({"st.async.weak.shared::cluster.mbarrier::complete_tx::bytes",
                out.operands(op.operands[1]).size() == 2 ? "v2" : "v4", "b32"},
               {address(0), out.vector(op.operands[1]), address(2)});
      break;

    case OpKind::copy_async:
      // Only whole 16-byte copies can pass L1 by.
      out.emit({"cp.async", op.attribute(0) == 16 ? "cg" : "ca", "shared.global"},
               {address(0), address(1), number, out[op.operands[2]]});
      break;
    case OpKind::copy_commit: out.emit({"cp.async.commit_group"}); break;
    case OpKind::copy_wait: out.emit({"cp.async.wait_group"}, {number}); break;

    case OpKind::proxy_fence: out.emit({"fence.proxy.async.shared::cta"}); break;
    case OpKind::tma_prefetch_map: out.emit({"prefetch.tensormap"}, {address(0)}); break;
    case OpKind::tma_prefetch:
      out.emit({"cp.async.bulk.prefetch.tensor", tensor_rank(out, op), "L2.global"},
               {tensor_position(out, op)});
      break;
    case OpKind::tma_load: lower_tma_load(out, op); break;
    case OpKind::tma_store:
      out.emit({"cp.async.bulk.tensor", tensor_rank(out, op), "global.shared::cta.bulk_group"},
               {tensor_position(out, op), address(2)});
      break;
    case OpKind::cache_policy: {
      // "Unchanged" is what a copy without a policy has. With "evict_normal", blocks that load the same lines
      // at the same time are slower.
      constexpr std::array priorities{"L2::evict_unchanged", "L2::evict_first", "L2::evict_last"};
      out.emit({"createpolicy.fractional", priorities.at(op.attribute(0)), "b64"}, {out.define(id)});
      break;
    }
    case OpKind::tma_commit: out.emit({"cp.async.bulk.commit_group"}); break;
    case OpKind::tma_wait_read: out.emit({"cp.async.bulk.wait_group.read"}, {number}); break;
    default: return false;
  }
  return true;
}

}  // namespace warploom::ir

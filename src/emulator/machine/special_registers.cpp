#include "emulator/machine/special_registers.hpp"

#include "emulator/machine/cluster.hpp"

namespace warploom::emulator {
namespace {

using enum ptx::Special;

uint32_t component_of(Dim3 point, int component) {
  return std::array{point.x, point.y, point.z, 0U}[component % 4];
}

/// Of a special register that is the same in all lanes.
uint64_t uniform_value(ptx::Symbol symbol, const Warp& warp) {
  const Machine& machine = warp.cluster.machine;
  const LaunchShape& shape = machine.shape;
  const auto of = [&](Dim3 point) { return component_of(point, symbol.component); };
  switch (symbol.special()) {
    case ntid: return of(shape.block);
    case ctaid: return of(warp.block.coordinates);
    case nctaid: return of(shape.grid);
    case clusterid: return of(point_in(clusters_of(shape), warp.cluster.index));
    case nclusterid: return of(clusters_of(shape));
    case cluster_ctaid: return of(point_in(shape.cluster, warp.block.rank));
    case cluster_nctaid: return of(shape.cluster);
    case cluster_ctarank: return warp.block.rank;
    case cluster_nctarank: return shape.cluster.count();
    case is_explicit_cluster: return shape.cluster.count() > 1 ? 1 : 0;
    case warpid: return warp.index_in_block;
    case nwarpid: return 64;
    case smid: return index_in(shape.grid, warp.block.coordinates) % machine.device.multiprocessors;
    case nsmid: return machine.device.multiprocessors;
    case gridid: return 1;
    case dynamic_smem_size: return shape.shared_bytes;
    case total_smem_size: return warp.program.static_shared_bytes + shape.shared_bytes;
    case aggr_smem_size: return warp.block.shared.bytes.size() + warp.program.shared_begin;
    case reserved_smem_offset_end:
    case reserved_smem_offset_cap: return warp.program.reserved_shared_bytes;
    // The driver passes a cooperative launch's workspace in %envreg1 and %envreg2.
    case envreg:
      return symbol.component == 1   ? machine.grid_workspace >> 32
             : symbol.component == 2 ? machine.grid_workspace
                                     : 0;
    default: return 0;
  }
}

Lanes<uint32_t> thread_coordinates(const Warp& warp, int component) {
  const Dim3 block = warp.cluster.machine.shape.block;
  Dim3 point = point_in(block, warp.index_in_block * warp_size);
  Lanes<uint32_t> values;
  if (point.x + warp_size <= block.x) {
    const uint32_t step = component == 0 ? 1 : 0;
    for (uint32_t lane = 0; lane < warp_size; ++lane)
      values[lane] = component_of(point, component) + lane * step;
    return values;
  }
  for (uint32_t& value : values) {
    value = component_of(point, component);
    if (++point.x < block.x) continue;
    point.x = 0;
    if (++point.y == block.y) point = {0, 0, point.z + 1};
  }
  return values;
}

}  // namespace

bool is_timer(ptx::Special special) { return special >= ptx::Special::clock && special <= globaltimer_hi; }

void read_timer(Warp& warp, const Op& op, LaneMask lanes) {
  const auto special = static_cast<ptx::Special>(op.mode);
  warp.cycles += 16;
  Lanes<uint64_t> values;
  values.fill(special == clock_hi || special == globaltimer_hi ? warp.cycles >> 32 : warp.cycles);
  warp.write(op.result(), values, lanes);
}

void apply(const Preset& preset, Warp& warp) {
  uint32_t* words = warp.words(preset.slot);
  const auto each_lane = [&](auto value) {
    for (int lane = 0; lane < warp_size; ++lane) words[lane] = value(lane);
  };
  if (!preset.symbol) return each_lane([&](int) { return warp.block.rank << rank_shift; });
  switch (preset.symbol.special()) {
    case tid: return warp.write(preset.slot, thread_coordinates(warp, preset.symbol.component), all_lanes);
    case laneid: return each_lane([](int lane) { return lane; });
    case lanemask_eq: return each_lane([](int lane) { return lane_bit[lane]; });
    case lanemask_lt: return each_lane([](int lane) { return lane_bit[lane] - 1; });
    case lanemask_le: return each_lane([](int lane) { return 2 * lane_bit[lane] - 1; });
    case lanemask_ge: return each_lane([](int lane) { return -lane_bit[lane]; });
    case lanemask_gt: return each_lane([](int lane) { return -(2 * lane_bit[lane]); });
    default: break;
  }
  const uint64_t value = uniform_value(preset.symbol, warp);
  if (warp.program.widths[preset.slot] == Width::word) {
    return each_lane([&](int) { return static_cast<uint32_t>(value); });
  }
  for (int lane = 0; lane < warp_size; ++lane) warp.set(preset.slot, lane, value);
}

}  // namespace warploom::emulator

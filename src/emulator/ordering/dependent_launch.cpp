#include "emulator/ordering/dependent_launch.hpp"

#include <algorithm>

#include "emulator/reports/reports.hpp"
#include "support/fail.hpp"

namespace warploom::emulator {

void wait_for_earlier_grid(Warp& warp, const Op& /*op*/, LaneMask /*lanes*/) {
  if (warp.grid_wait == 0) warp.grid_wait = warp.now();
}

void keep_if_early(Warp& warp, const Op& op, int lane, bool writes) {
  const auto known_to_have_waited = [&](const Warp& other) {
    return other.grid_wait != 0 && warp.clock[other.index] >= other.grid_wait;
  };
  if (warp.grid_wait != 0 || std::ranges::any_of(warp.cluster.warps, known_to_have_waited)) return;
  warp.cluster.early_accesses.try_emplace(warp.program.index_of(op),
                                          Cluster::EarlyAccess{warp.index, lane, writes});
}

void report_early_accesses(Cluster& cluster) {
  if (std::ranges::all_of(cluster.warps, [](const Warp& warp) { return warp.grid_wait == 0; })) return;
  for (const auto& [op, access] : cluster.early_accesses) {
    const Site site = site_of(cluster.warps[access.warp], cluster.machine.program.ops[op], access.lane);
    report(site, Severity::note, "grid-wait-missing", [&, writes = access.writes] {
      return fmt::format(
          "{} {} global memory with no griddepcontrol.wait ordered before it, so the launch before may still "
          "be {} it",
          describe(site), writes ? "writes" : "reads", writes ? "using" : "writing");
    });
  }
}

}  // namespace warploom::emulator

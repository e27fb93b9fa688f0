#include "kernels/planner/cost.hpp"

#include <algorithm>
#include <cmath>

#include "formats/element.hpp"
#include "support/integers.hpp"

namespace warploom::kernels {

int64_t resident_clusters(const MatmulConfig& config, const Device& device) {
  const int size = config.cluster.count();
  if (size <= 2) return device.multiprocessors / size;
  return device.multiprocessors * 10 / 11 / size - (size % 3 == 0 ? size * size / 9 : 0);
}

LaunchTuning choose_tuning(const MatmulConfig& config, const Extent& extent, const Device& device) {
  const int64_t tiles = extent.tiles(config);
  if (config.family == MmaFamily::warp) return {.clusters = tiles, .order = {8}};
  const int64_t clusters = config.cluster.k > 1 ? tiles : std::min(tiles, resident_clusters(config, device));
  const bool along_m = extent.m > extent.n;
  const double rows = config.tile.m * config.cluster.m;
  const double columns = config.tile.n * config.cluster.n;
  const auto width = std::lround(std::sqrt(clusters * (along_m ? rows / columns : columns / rows)));
  return {.clusters = clusters,
          .order = {width, along_m},
          .overlap = {.release_lead = 1000},
          .l2_promotion_bytes = 128};
}

double plan_seconds(const MatmulConfig& config, const Extent& e, std::span<const Repack> repacks,
                    const Device& device) {
  const double m = config.tile.m;
  const double n = config.tile.n;
  const double k = config.tile.k;
  const int64_t tiles = e.tiles(config);
  const double waves = ceil_div(tiles, resident_clusters(config, device));
  const double steps = Scheduler::steps(config, e.k, e.parts);
  const double multiply = m * n * k / 2048 * (config.family == MmaFamily::warp ? 4 : 1);
  const double shared = (m / 64 * (64 + n) + m + n) * k * 2 / 128;
  const double l2 = (m / config.cluster.n + n / config.cluster.m) * k * 2 / 48;
  const double step = std::max({multiply, shared * 0.85, l2}) + 0.03 * (shared + l2) + 10;
  const double tail = m * n * config.epilogue->widest_output_bytes() / 32;
  const double cycles = waves * (steps * step + (config.deferral != Deferral::none ? 200 : tail)) + tail +
                        (config.cluster.k > 1 ? 1000 + m * n / 8 : 0);
  const double memory = 2.0 * e.batch * (e.m + e.n) * e.k / device.memory_bytes_per_second;
  const double compute = cycles / (device.dense_f16_flops / device.multiprocessors / 4096);
  double seconds =
      2e-6 + std::max(compute, memory) + 0.1 * std::min(compute, memory) + (e.parts > 1 ? 2e-6 : 0);
  for (const Repack& repack : repacks)
    seconds += 1e-6 + 2.0 * repack.bytes() / device.memory_bytes_per_second;
  return seconds;
}

}  // namespace warploom::kernels

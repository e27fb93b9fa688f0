#include "kernels/planner/tuning.hpp"

#include <algorithm>
#include <cmath>

#include "formats/element.hpp"
#include "kernels/parts/accumulator.hpp"
#include "support/integers.hpp"

namespace warploom::kernels {
namespace {

/// L2 serves blocks that ask for the same lines together with one read, but only if the loads are not
/// multicast. So neighbouring clusters should share the operand that their own blocks do not.
TileOrder choose_order(const MatmulConfig& config, const Extent& extent, int64_t clusters,
                       const Device& device) {
  const int rows = config.tile.m * config.cluster.m;
  const int columns = config.tile_width() * config.cluster.n;
  const int64_t down = ceil_div(extent.m, rows);
  const int64_t across = ceil_div(extent.n, columns);
  const bool along_m =
      config.cluster.m == config.cluster.n ? extent.m >= extent.n : config.cluster.m > config.cluster.n;
  const int64_t length = along_m ? down : across;
  const int64_t breadth = along_m ? across : down;
  // A wave spans a short side whole, whatever the order. Crossing it first lets the long side's tiles be read
  // once.
  if (length <= 3 && length * breadth > clusters) return {length, !along_m};

  // A square wave reads least. A wider strip is as good while its operand stays in L2, half of which is
  // copies.
  const double tile_lines = along_m ? config.tile.n * config.cluster.n : rows;
  const double other_lines = along_m ? rows : config.tile.n * config.cluster.n;
  const double square = std::sqrt(static_cast<double>(clusters) * other_lines / tile_lines);
  const double resident =
      0.4 * device.l2_bytes /
      (tile_lines * std::max<int64_t>(extent.k / extent.parts, 1) * bytes(config.a.element));
  const double widest =
      length * breadth <= clusters ? breadth : std::clamp(resident, 1.3 * square, 2.5 * square);
  return {ceil_div(breadth, std::max<int64_t>(std::lround(breadth / widest + 0.3), 1)), along_m};
}

}  // namespace

int64_t resident_clusters(const MatmulConfig& config, const Device& device) {
  const int size = config.cluster.count();
  if (size <= 2) return device.multiprocessors * config.resident_blocks / size;
  // A larger cluster lies within one group of multiprocessors, and some multiprocessors are in no such group.
  // An H100 with 132 offers groups of 8, 18, 18 and five of 16.
  constexpr int small_group = 8;
  constexpr int usual_group = 16;
  const int grouped = device.multiprocessors - small_group - 8;
  const int large_groups = grouped % usual_group == 4 ? 2 : 0;
  const auto in_group = [&](int multiprocessors) { return multiprocessors * config.resident_blocks / size; };
  return in_group(small_group) + large_groups * in_group(usual_group + 2) +
         (grouped / usual_group - large_groups) * in_group(usual_group);
}

LaunchTuning choose_tuning(const MatmulConfig& config, const Extent& extent, const Device& device) {
  const int64_t tiles = extent.tiles(config);
  if (config.family == MmaFamily::warp) return {.clusters = tiles, .order = {8}};
  const int64_t resident = std::min(tiles, resident_clusters(config, device));
  LaunchTuning tuning{.clusters = resident, .order = choose_order(config, extent, resident, device)};

  const auto streams = [&](int64_t lines, int64_t batch, bool is_read_once) {
    return is_read_once && batch == extent.batch &&
           static_cast<double>(lines) * batch * extent.k * 2 > device.l2_bytes / 8.0;
  };
  CacheUse& cache = tuning.cache;
  cache.streams_a = streams(extent.m, extent.a_batch, extent.n <= config.tile_width() * config.cluster.n);
  cache.streams_b = streams(extent.n * config.epilogue->halves, extent.b_batch,
                            extent.m <= config.tile.m * config.cluster.m);
  cache.promotion_bytes = 128;
  tuning.overlap = {1, 1, INT32_MAX};
  if (cache.streams_a || cache.streams_b) {
    // Device memory should not idle between kernels, so the next one starts, and prefetches, as this one
    // ends.
    const int step_bytes =
        ((cache.streams_a ? config.tile.m : 0) + (cache.streams_b ? config.tile.n : 0)) * config.tile.k * 2;
    const auto steps_for = [&](int kibibytes) { return std::max(kibibytes * 1024 / step_bytes, 1); };
    tuning.overlap = {cache.streams_a ? steps_for(32) : 0, cache.streams_b ? steps_for(32) : 0,
                      config.resident_blocks > 1 ? steps_for(64) : INT32_MAX};
    cache.promotion_bytes = 256;
    // Some multiprocessors get more of the bandwidth than others, and the hardware's scheduler gives those
    // more tiles.
    if (config.cover == Cover::none && Scheduler::steps(config, extent.k, extent.parts) >= steps_for(128))
      tuning.clusters = tiles;
  }
  if (config.cluster.k > 1) tuning.clusters = tiles;

  const int turns = config.groups.count() * config.bands() * chunks_per_band(config) + 1;
  tuning.pace =
      static_cast<int>(std::min<int64_t>(4 * Scheduler::steps(config, extent.k, extent.parts) / turns, 8));
  return tuning;
}

}  // namespace warploom::kernels

#include "kernels/planner/candidates.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "kernels/parts/cluster_sum.hpp"
#include "kernels/parts/staged_inputs.hpp"
#include "kernels/parts/writer.hpp"
#include "kernels/planner/tuning.hpp"
#include "kernels/planner/usual.hpp"
#include "support/integers.hpp"

namespace warploom::kernels {
namespace {

std::optional<MatmulConfig> with_most_stages(MatmulConfig config, const Device& device) {
  config.stages_inputs = StagedInputs::is_possible(config);
  if (!specialised_roles(config)) return std::nullopt;
  // The driver keeps 1 KiB for each resident block.
  const int room = (device.shared_bytes_per_block + 1024) / config.resident_blocks - 1024;
  const bool overlaps_writes = Writer::is_asynchronous(*config.epilogue) && config.cluster.k == 1;
  const int most_slots = overlaps_writes ? config.bands() * chunks_per_band(config) : 1;
  constexpr int most_stages = 16;
  config.staging_slots = std::min(most_slots, 2);
  config.stages = std::min(room / config.stage_bytes(), most_stages);
  while (shared_bytes(config) > room) --config.stages;
  const int spare_slots = (room - shared_bytes(config)) / (config.all_groups() * Writer::slot_bytes(config));
  config.staging_slots = std::min(most_slots, config.staging_slots + spare_slots);
  if (config.stages < 3 || ClusterSum::scratch_bytes(config) > config.stages * config.stage_bytes())
    return std::nullopt;
  return config;
}

bool sums_rows(const EpilogueJob& epilogue) {
  return std::ranges::any_of(epilogue.outputs, [](const EpilogueJob::Output& output) {
    return output.keeps_rows && (output.reduction == Reduction::sum || output.reduction == Reduction::mean);
  });
}

/// A row's sum is made of one partial sum for each chunk. With every chunk as wide as the narrowest kernel's,
/// and the operands not swapped, all kernels add in one order.
std::optional<MatmulConfig> with_equal_chunks(MatmulConfig config) {
  const int columns = 32 / config.epilogue->halves;
  if (config.band_width() % columns != 0) return std::nullopt;
  config.chunk_bytes = columns * config.epilogue->widest_output_bytes();
  return config;
}

class Enumerator {
 public:
  Enumerator(const Job& job, const Device& device, const PlanLimits& limits, Search search)
      : job_(job),
        device_(device),
        limits_(limits),
        search_(search),
        fixes_row_order_(limits.batch_invariant && sums_rows(job.epilogue)) {}

  std::vector<Candidate> run() && {
    add_portable();
    // TMA cannot describe an empty matrix, and its coordinates are signed.
    const bool suits_tma =
        job_.k() > 0 && !job_.epilogue.is_empty() && std::max({job_.m(), job_.n(), job_.k()}) < INT32_MAX / 2;
    if (!provides(device_.arch, sm_90a) || !suits_tma) return std::move(candidates_);
    // The usual kernels go first, since their scores rule out most of the others.
    for (const bool usual : {true, false}) {
      seeks_usual_ = usual;
      for (const bool swapped : {false, true}) {
        if (swapped && !may_swap()) break;
        add_hopper({.swapped = swapped});
        if (usual && may_fold()) add_hopper({.swapped = swapped, .parts = 2});
      }
    }
    return std::move(candidates_);
  }

 private:
  bool may_swap() const { return job_.epilogue.halves == 1 && !fixes_row_order_; }

  bool may_fold() const {
    const auto reduces = [](const EpilogueJob::Output& output) {
      return output.reduction != Reduction::none;
    };
    const double elements = static_cast<double>(job_.m()) * job_.n() * job_.epilogue.batch;
    return !limits_.batch_invariant && job_.k() >= 1024 && elements <= 128.0 * 64 * device_.multiprocessors &&
           std::ranges::none_of(job_.epilogue.outputs, reduces);
  }

  void add(const MatmulConfig& config, const Setting& setting, const Extent& extent, double handicap) {
    if (extent.tiles(config) * config.cluster.count() > INT32_MAX) return;
    const Cost cost = estimate(config, extent, setting.repacks, device_);
    const double score = (cost.total - cost.passes) * handicap + cost.passes;
    candidates_.push_back({{config.family, setting.route.swapped, extent.parts}, config, cost, score});
    best_score_ = std::min(best_score_, score);
  }

  void add_portable() {
    const bool swapped = may_swap() && job_.epilogue.outputs[0].matrix.has_nearer_rows();
    const Setting setting(job_, {MmaFamily::warp, swapped});
    MatmulConfig config = setting.base_config();
    config.stages = 4;
    for (const int size : {64, 128}) {
      config.tile = {size, size, 32};
      config.groups = {2, size / 32};
      if (fixes_row_order_) config = with_equal_chunks(config).value_or(config);
      if (shared_bytes(config) <= device_.shared_bytes_per_block)
        add(config, setting, Extent::of(setting.job), 1);
    }
  }

  /// A route with parts stands for any number of them, which each tile then picks for itself.
  void add_hopper(Route route) {
    const Setting setting(job_, route);
    const auto is_too_large = [](const Repack& repack) { return repack.bytes() > most_repack_bytes; };
    if (setting.workspace.bytes() > limits_.workspace_bytes ||
        std::ranges::any_of(setting.repacks, is_too_large))
      return;
    MatmulConfig config = setting.base_config();
    const Extent extent = Extent::of(setting.job).in_parts(1);
    for (const auto& [rows, groups] : {std::pair{128, 2}, {64, 1}, {192, 3}, {256, 2}}) {
      if (rows - 64 >= setting.job.m()) continue;
      config.groups = {groups, 1};
      int64_t previous_width = 0;
      for (int columns = 16; columns <= 256 && previous_width < setting.job.n(); columns += 16) {
        config.tile = {rows, columns, 64};
        // A column-major tile takes one copy for each panel, and its panels are as wide as divides it.
        if (config.b.column_major && config.tile_width() != 16 && config.tile_width() % 32 != 0) continue;
        previous_width = config.tile_width();
        add_depths(config, setting, extent);
      }
    }
  }

  /// Where memory is the limit, longer runs of K read it better, and a second resident block lets the next
  /// kernel start before this one ends.
  void add_depths(MatmulConfig config, const Setting& setting, const Extent& extent) {
    const bool is_thin = std::min(job_.m(), job_.n()) <= 256;
    for (const int depth : {64, 128, 256}) {
      config.tile.k = depth;
      if (depth > 64 && (!is_thin || config.stage_bytes() > 64 * 1024 || job_.k() < 4 * depth)) break;
      config.resident_blocks = 1;
      add_clusters(config, setting, extent, is_thin);
      config.resident_blocks = 2;
      if (is_thin && config.tile.m + config.tile.n <= 144 && config.stage_bytes() <= 32 * 1024)
        add_clusters(config, setting, extent, is_thin);
    }
  }

  void add_clusters(MatmulConfig config, const Setting& setting, const Extent& extent, bool is_thin) {
    const int64_t steps = ceil_div(extent.k, config.tile.k);
    for (const Split sharing : {Split{1, 1}, Split{2, 1}, Split{1, 2}}) {
      if (sharing.m > 1 && (extent.m <= config.tile.m || config.tile_width() % 16 != 0)) continue;
      if (sharing.n > 1 && extent.n <= config.tile_width()) continue;
      config.cluster = sharing;
      if (setting.route.parts > 1) {
        const int64_t parts = std::min(resident_clusters(config, device_) / extent.tiles(config), steps / 2);
        if (parts > 2 && config.resident_blocks == 1)
          add_fitted(config, setting, extent.in_parts(ceil_div(steps, ceil_div(steps, parts))));
        continue;
      }
      add_covers(config, setting, extent);
      for (const int blocks : {2, 3, 4, 6, 8}) {
        config.cluster.k = blocks;
        constexpr int largest_portable_cluster = 8;
        const int most_waves = is_thin && sharing.count() == 1 && blocks <= 4 ? 8 : 1;
        if (limits_.batch_invariant || config.cluster.count() > largest_portable_cluster ||
            steps < 2 * blocks || extent.tiles(config) > most_waves * resident_clusters(config, device_)) {
          break;
        }
        add_fitted(config, setting, extent);
      }
    }
  }

  void add_covers(MatmulConfig config, const Setting& setting, const Extent& extent) {
    const bool has_next_tile = extent.tiles(config) > resident_clusters(config, device_);
    // With few steps a tile, a second block does not make up for writing in the open.
    if (config.resident_blocks == 1 || !has_next_tile || extent.k >= 1024)
      add_fitted(config, setting, extent);
    if (config.resident_blocks > 1) return;
    const auto is_written = [](const OutputConfig& output) { return output.reduction == Reduction::none; };
    config.cover = Cover::deferral;
    if (std::ranges::any_of(config.epilogue->outputs, is_written)) add_fitted(config, setting, extent);
    // A second team cannot stage its inputs, and loses more by loading them itself than it hides.
    if (!has_next_tile || StagedInputs::is_possible(config)) return;
    config.cover = Cover::second_team;
    config.groups = {};
    add_fitted(config, setting, extent);
  }

  void add_fitted(const MatmulConfig& config, const Setting& setting, const Extent& extent) {
    const double factor = handicap(config, setting.route, job_, !setting.repacks.empty());
    if ((factor == 1) != seeks_usual_) return;
    const double weight = search_ == Search::lowest_score    ? factor
                          : search_ == Search::near_the_best ? 0.7
                                                             : 0;
    if (weight * least_seconds(config, extent, device_) > best_score_) return;
    std::optional<MatmulConfig> fitted = fixes_row_order_ ? with_equal_chunks(config) : config;
    if (fitted) fitted = (fixes_row_order_ ? with_most_stages : fit_to_device)(*fitted, device_);
    if (fitted) add(*fitted, setting, extent, factor);
  }

  const Job& job_;
  const Device& device_;
  const PlanLimits& limits_;
  Search search_;
  bool fixes_row_order_;
  bool seeks_usual_ = true;
  double best_score_ = INFINITY;
  std::vector<Candidate> candidates_;
};

}  // namespace

std::vector<Candidate> enumerate_candidates(const Job& job, const Device& device, const PlanLimits& limits,
                                            Search search) {
  return Enumerator(job, device, limits, search).run();
}

std::optional<MatmulConfig> fit_to_device(MatmulConfig config, const Device& device) {
  config.chunk_bytes = 128;
  std::optional<MatmulConfig> wide = with_most_stages(config, device);
  constexpr int enough_stages = 5;
  if (wide && wide->stages >= enough_stages) return wide;
  // Narrow chunks leave less efficiently, but take fewer registers and less shared memory.
  config.chunk_bytes = 64;
  std::optional<MatmulConfig> narrow = with_most_stages(config, device);
  return narrow && (!wide || narrow->stages > wide->stages) ? narrow : wide;
}

std::string choice_of(const Candidate& candidate) {
  const MatmulConfig& c = candidate.config;
  constexpr std::array covers{"none", "deferral", "teams"};
  return fmt::format("{} {} tile={}x{}x{} cluster={}x{}x{} parts={} resident={} cover={}",
                     c.family == MmaFamily::warp ? "mma" : "wgmma", candidate.route.swapped ? "ba" : "ab",
                     c.tile.m, c.tile.n, c.tile.k, c.cluster.m, c.cluster.n, c.cluster.k,
                     candidate.route.parts, c.resident_blocks, covers.at(static_cast<size_t>(c.cover)));
}

Plan make_plan(const Job& job, const Device& device, const Candidate& candidate) {
  Setting setting(job, candidate.route);
  const LaunchTuning tuning = choose_tuning(candidate.config, Extent::of(setting.job), device);
  Plan plan = std::move(setting).to_plan(candidate.config, tuning);
  plan.estimated_seconds = candidate.cost.total;
  plan.choice = choice_of(candidate);
  return plan;
}

}  // namespace warploom::kernels

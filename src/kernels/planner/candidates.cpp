#include "kernels/planner/candidates.hpp"

#include <algorithm>

#include "formats/element.hpp"
#include "kernels/parts/global_matrix.hpp"
#include "kernels/parts/pipeline.hpp"
#include "kernels/planner/cost.hpp"
#include "support/integers.hpp"

namespace warploom::kernels {
namespace {

/// The order in which a matrix has aligned lines, and `aligned` as its transfer; else its nearer order.
MatrixConfig matrix_config(const BufferMatrix& view, Transfer aligned) {
  const MatrixFormat& format = view.format;
  for (const bool column_major : {false, true}) {
    if (has_aligned_lines(view, column_major)) return {format.element, column_major, aligned};
  }
  return {format.element, view.has_nearer_rows(), Transfer::elements};
}

class Enumerator {
 public:
  Enumerator(const Problem& problem, const Device& device) : problem_(problem), device_(device) {}

  std::vector<Candidate> run() && {
    add_portable();
    if (provides(device_.arch, sm_90a)) add_hopper();
    return std::move(candidates_);
  }

 private:
  void add(const MatmulConfig& config, const Setting& setting, bool swapped) {
    const Job job = swapped ? setting.job.swapped() : setting.job;
    if (Scheduler::cluster_tiles(config, job) * config.cluster.count() > INT32_MAX) return;
    const LaunchTuning tuning = choose_tuning(config, job, device_);
    double seconds = matmul_seconds(config, job, device_);
    if (!setting.repacks.empty()) seconds += repack_seconds(setting.repacks, device_);
    candidates_.push_back({config, swapped, tuning, seconds});
  }

  void add_portable() {
    const Setting setting(problem_, MmaFamily::warp);
    // Without stmatrix, only a row-major output is staged in pairs.
    const bool swapped = setting.job.d.has_nearer_rows();
    const Job job = swapped ? setting.job.swapped() : setting.job;
    MatmulConfig config{.family = MmaFamily::warp,
                        .a = matrix_config(job.a, Transfer::async_copy),
                        .b = matrix_config(job.b, Transfer::async_copy),
                        .d = {job.d.format.element, false, Transfer::elements},
                        .stages = 4};
    for (const int size : {64, 128}) {
      config.tile = {size, size, 32};
      config.groups = {2, size / 32};
      if (shared_bytes(config) <= device_.shared_bytes_per_block) add(config, setting, swapped);
    }
  }

  void add_hopper() {
    // TMA cannot describe an empty matrix, and its coordinates are signed.
    if (problem_.k == 0 || std::max({problem_.m, problem_.n, problem_.k}) > INT32_MAX - 1024) return;
    const Setting setting(problem_, MmaFamily::warpgroup);
    if (std::ranges::any_of(setting.repacks, [](const Repack& r) { return r.bytes > most_repack_bytes; }))
      return;
    for (const bool swapped : {false, true}) {
      const Job job = swapped ? setting.job.swapped() : setting.job;
      MatmulConfig config{.a = matrix_config(job.a, Transfer::tma),
                          .b = matrix_config(job.b, Transfer::tma),
                          .d = matrix_config(job.d, Transfer::tma)};
      // A TMA store writes whole units of 16 bytes, even past the end of a line.
      if ((config.d.column_major ? job.m() : job.n()) * bytes(config.d.element) % 16 != 0)
        config.d.transfer = Transfer::elements;
      for (const auto& [rows, groups] : {std::pair{64, 1}, {128, 2}, {192, 3}, {256, 2}}) {
        if (rows - 64 >= job.m()) break;
        int64_t previous = 0;
        for (const int columns : {16, 32, 48, 64, 80, 96, 112, 128, 144, 160, 176, 192, 208, 224, 240, 256}) {
          if (previous >= job.n()) break;
          // A column-major tile takes one copy for each panel, and panels are as wide as divides the tile.
          if (config.b.column_major && columns > 16 && columns % 32 != 0) continue;
          previous = columns;
          config.tile = {rows, columns, 64};
          config.groups = {groups, 1};
          add_clusters(config, setting, job, swapped);
        }
      }
    }
  }

  void add_clusters(MatmulConfig config, const Setting& setting, const Job& job, bool swapped) {
    const int64_t steps = ceil_div(job.k(), config.tile.k);
    for (const Split sharing : {Split{1, 1}, Split{2, 1}, Split{1, 2}}) {
      if ((sharing.m > 1 && job.m() <= config.tile.m) || (sharing.n > 1 && job.n() <= config.tile.n))
        continue;
      for (const int parts : {1, 2, 3, 4, 6, 8}) {
        config.cluster = {sharing.m, sharing.n, parts};
        constexpr int largest_portable_cluster = 8;
        if (parts > 1 && (config.cluster.count() > largest_portable_cluster || steps < 2 * parts ||
                          Scheduler::cluster_tiles(config, job) > resident_clusters(config, device_))) {
          break;
        }
        if (const auto fitted = fit_to_device(config, device_)) add(*fitted, setting, swapped);
      }
    }
  }

  const Problem& problem_;
  const Device& device_;
  std::vector<Candidate> candidates_;
};

}  // namespace

Setting::Setting(const Problem& problem, MmaFamily family) : job(Job::from(problem)) {
  if (family == MmaFamily::warp) return;
  for (BufferMatrix* operand : {&job.a, &job.b}) {
    if (has_aligned_lines(*operand, false) || has_aligned_lines(*operand, true)) continue;
    repacks.push_back(repack_of(*operand, repacks.empty() ? 0 : repacks[0].bytes));
    *operand = repacks.back().copy;
  }
}

std::vector<Candidate> enumerate_candidates(const Problem& problem, const Device& device) {
  return Enumerator(problem, device).run();
}

std::optional<MatmulConfig> fit_to_device(MatmulConfig config, const Device& device) {
  config.defers_store = config.cluster.k == 1;
  if (!specialised_roles(config)) config.defers_store = false;
  if (!specialised_roles(config)) return std::nullopt;

  // The driver keeps 1 KiB for each resident block.
  const int room = (device.shared_bytes_per_block + 1024) / config.resident_blocks - 1024;
  const int chunks = config.bands() * ceil_div(config.band_columns() * bytes(config.d.element), 128);
  const int most_slots = config.d.transfer == Transfer::tma && config.cluster.k == 1 ? chunks : 1;
  constexpr int most_stages = 16;
  config.staging_slots = std::min(most_slots, 2);
  config.stages = std::min(room / config.stage_bytes(), most_stages);
  while (shared_bytes(config) > room) --config.stages;
  for (MatmulConfig roomier = config; ++roomier.staging_slots <= most_slots && shared_bytes(roomier) <= room;)
    config = roomier;

  const bool holds_sums = config.stages * config.stage_bytes() >= config.tile.m * config.tile.n * 4;
  if (config.stages < 3 || (config.cluster.k > 1 && !holds_sums)) return std::nullopt;
  return config;
}

Plan make_plan(const Problem& problem, const Candidate& candidate) {
  const Setting setting(problem, candidate.config.family);
  Plan plan{.estimated_seconds = candidate.seconds};
  if (!setting.repacks.empty()) plan.launches.push_back(repack_launch(setting.repacks));
  for (const Repack& repack : setting.repacks) plan.workspace_bytes += repack.bytes;
  plan.launches.push_back(matmul_launch(
      candidate.config, candidate.swapped ? setting.job.swapped() : setting.job, candidate.tuning));
  return plan;
}

}  // namespace warploom::kernels

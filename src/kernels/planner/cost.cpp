#include "kernels/planner/cost.hpp"

#include <algorithm>
#include <cmath>

#include "formats/element.hpp"
#include "kernels/parts/accumulator.hpp"
#include "kernels/parts/writer.hpp"
#include "kernels/planner/cost_constants.hpp"
#include "kernels/planner/tuning.hpp"
#include "support/integers.hpp"

namespace warploom::kernels {
namespace {

/// Like the largest, but a close second counts too: resources that are nearly saturated delay one another.
double soft_max(std::initializer_list<double> times) {
  double sum = 0;
  for (const double time : times) sum += time * time * time * time * time * time * time * time;
  return std::sqrt(std::sqrt(std::sqrt(sum)));
}

double cycle_seconds(const Device& device) {
  constexpr double flops_per_cycle = 4096;
  return device.multiprocessors * flops_per_cycle / device.dense_f16_flops;
}

double operand_bytes_of(const MatmulConfig& config, const Extent& extent) {
  const double lines = static_cast<double>(extent.m) * extent.a_batch +
                       static_cast<double>(extent.n) * config.epilogue->halves * extent.b_batch;
  return std::max(lines * extent.k * bytes(config.a.element), 1.0);
}

/// A step's instructions, at the clock that the share of busy tensor cores leaves.
double multiply_cycles(const MatmulConfig& config, const Extent& extent, const Device& device) {
  const int64_t waves = ceil_div(extent.tiles(config), resident_clusters(config, device));
  const double products =
      static_cast<double>(extent.m) * extent.n * extent.batch * extent.parts * config.cluster.k;
  const double busy =
      products / (static_cast<double>(waves) * device.multiprocessors * config.tile.m * config.tile_width());
  return config.tile.m * config.tile.n * (config.tile.k / 2048.0) *
         (fitted::idle_clock + fitted::busy_clock * std::min(busy, 1.0));
}

int instructions_of(Function function) {
  switch (function) {
    case Function::sum:
    case Function::scalar:
    case Function::negate: return 0;
    case Function::gelu:
    case Function::gelu_tanh:
    case Function::tanh: return 13;
    case Function::silu:
    case Function::sigmoid:
    case Function::divide: return 8;
    case Function::exp: return 4;
    default: return 1;
  }
}

class Model {
 public:
  Model(const MatmulConfig& config, const Extent& extent, const Device& device)
      : config_(config),
        extent_(extent),
        device_(device),
        tuning_(choose_tuning(config, extent, device)),
        tiles_(extent.tiles(config)),
        resident_(std::min(tiles_, resident_clusters(config, device))),
        steps_(static_cast<double>(Scheduler::steps(config, extent.k, extent.parts))),
        blocks_(static_cast<double>(tiles_) * config.cluster.count()),
        // What lies outside the matrices is neither read nor written.
        rows_(static_cast<double>(extent.m) / round_up(ceil_div(extent.m, config.tile.m), config.cluster.m)),
        width_(static_cast<double>(extent.n) /
               round_up(ceil_div(extent.n, config.tile_width()), config.cluster.n)),
        columns_(width_ * config.epilogue->halves),
        line_bytes_(config.tile.k * bytes(config.a.element)) {}

  /// In cycles.
  Cost cycles() const {
    Cost cost{.multiprocessors = busiest_multiprocessor(),
              .l2 = l2_bytes() / (fitted::l2_rate * device_.multiprocessors),
              .memory = memory()};
    cost.overhead = launch() + fitted::fill_share * config_.stage_bytes() / fitted::intake_rate + epilogue() +
                    cluster_sum();
    if (extent_.parts > 1) cost.passes = fitted::fold + output_bytes() / fitted::fold_rate;
    return cost;
  }

 private:
  bool is_warp() const { return config_.family == MmaFamily::warp; }
  bool streams() const { return tuning_.cache.streams_a || tuning_.cache.streams_b; }
  double memory_rate() const { return device_.memory_bytes_per_second * cycle_seconds(device_); }

  double busiest_multiprocessor() const {
    const auto waves = static_cast<double>(ceil_div(tiles_, resident_));
    // The blocks that share a multiprocessor take turns at its units, but wait for their loads side by side.
    const double blocks = static_cast<double>(resident_) * config_.cluster.count();
    const double sharing =
        config_.resident_blocks == 1
            ? 1
            : std::min(2.0, std::ceil(blocks / device_.multiprocessors) + fitted::crowding);
    const double multiply = multiply_cycles(config_, extent_, device_);
    if (is_warp()) return waves * (steps_ * warp_step(multiply) + epilogue());

    const double step =
        soft_max({sharing * multiply, sharing * shared_memory(), sharing * intake(), latency()}) +
        fitted::step_overhead;
    const double tile = std::max(steps_ * step, fitted::tile_floor) + fitted::tile_overhead;
    const double between =
        config_.cover == Cover::none ? epilogue() + cluster_sum()
        : config_.cover == Cover::deferral
            ? arithmetic() + std::max(fitted::covered_share * writing(), writing() - steps_ * multiply)
            : std::max(fitted::team_share * epilogue(), epilogue() - tile);
    if (tuning_.clusters == resident_) return waves * tile + (waves - 1) * between;
    // The hardware deals these tiles as blocks end, so the last wave is only half as bad as a whole one.
    const double rounds = (waves + static_cast<double>(tiles_) / resident_) / 2;
    return rounds * tile + (rounds - 1) * (between + fitted::block_turnover / config_.resident_blocks);
  }

  double warp_step(double multiply) const {
    const auto loads = [&](const MatrixConfig& matrix, int lines) {
      return lines * line_bytes_ /
             (matrix.transfer == Transfer::elements ? bytes(matrix.element) : matrix.copy_bytes);
    };
    const double loads_of_a_step = loads(config_.a, config_.tile.m) + loads(config_.b, config_.tile.n);
    return fitted::warp_slowdown * multiply + fitted::warp_step + fitted::warp_load * loads_of_a_step;
  }

  /// Each instruction reads its 64 rows of A and all of B, and TMA writes the stage.
  double shared_memory() const {
    const double read = config_.tile.m / 64.0 * (64 + config_.tile.n) * line_bytes_;
    return (read + config_.stage_bytes()) / fitted::shared_rate +
           (config_.groups.count() == 1 ? fitted::step_floor : 0);
  }

  double intake() const {
    const int boxes = operand_boxes(config_.a, config_.tile.m) +
                      config_.epilogue->halves * operand_boxes(config_.b, config_.tile_width());
    const double rows = std::min<double>(extent_.m, config_.tile.m);
    const double columns = std::min<double>(extent_.n, config_.tile_width()) * config_.epilogue->halves;
    const auto filled = [&](const MatrixConfig& matrix, int64_t extent, int lines) {
      // A column-major panel is filled up with zeros. Beside whole tiles, the one at the edge delays little.
      const int64_t missing =
          matrix.column_major && extent < lines ? -extent & (std::min(lines & -lines, 64) - 1) : 0;
      return missing * config_.tile.k / 64.0;
    };
    return (rows * straddling(extent_.a_pitch) + columns * straddling(extent_.b_pitch)) * line_bytes_ /
               fitted::intake_rate +
           boxes * fitted::copy_issue +
           fitted::filled_line * (filled(config_.a, extent_.m, config_.tile.m) +
                                  filled(config_.b, extent_.n, config_.tile_width()));
  }

  static double straddling(int pitch) {
    return 1 + (pitch < 128 ? fitted::split_line : 0) + (pitch < 32 ? fitted::split_sector : 0);
  }

  /// The runs of contiguous output in a tile.
  double written_lines() const {
    const bool column_major = config_.epilogue->outputs[0].matrix.column_major;
    const double lines = column_major ? width_ * std::ceil(rows_ / config_.band_rows())
                                      : rows_ * chunks_per_band(config_) * config_.groups.n;
    return lines * config_.epilogue->outputs.size();
  }

  double written_traffic() const {
    return output_bytes() + blocks_ / config_.cluster.k * written_lines() *
                                (fitted::line_traffic + (extent_.d_pitch < 32 ? fitted::partial_write : 0));
  }

  int operand_boxes(const MatrixConfig& matrix, int lines) const {
    return matrix.column_major ? lines / std::min(lines & -lines, 64) : config_.tile.k / 64;
  }

  /// A stage is refilled once it has been read, so only the others hide the time that a load takes.
  double latency() const {
    const double misses =
        std::min(operand_bytes() / (blocks_ * steps_ * (rows_ + columns_) * line_bytes_) * 4, 1.0);
    return (fitted::l2_latency + misses * fitted::memory_latency) / (config_.stages - 1);
  }

  double l2_bytes() const {
    const auto share = [](int sharers, bool others_read_it) {
      return sharers > 1 ? 1.0 / sharers : others_read_it ? fitted::coalesced_share : 1;
    };
    const double lines =
        rows_ * straddling(extent_.a_pitch) * share(config_.cluster.n, extent_.n > config_.tile_width()) +
        columns_ * straddling(extent_.b_pitch) * share(config_.cluster.m, extent_.m > config_.tile.m);
    return blocks_ * steps_ * lines * line_bytes_ + written_traffic();
  }

  double operand_bytes() const { return operand_bytes_of(config_, extent_); }

  double output_bytes() const {
    const double elements = static_cast<double>(extent_.m) * extent_.n * extent_.batch * extent_.parts;
    return elements * config_.epilogue->widest_output_bytes() * config_.epilogue->outputs.size();
  }

  double memory() const {
    // The operand that runs along the strips is read again for each of them, unless L2 holds it.
    const bool along_m = tuning_.order.strips_along_m;
    const double breadth = along_m
                               ? static_cast<double>(extent_.n) / (config_.tile_width() * config_.cluster.n)
                               : static_cast<double>(extent_.m) / (config_.tile.m * config_.cluster.m);
    const double along =
        static_cast<double>(along_m ? extent_.m : extent_.n * config_.epilogue->halves) * extent_.k * 2;
    const double rereads =
        along > 0.4 * device_.l2_bytes ? std::ceil(breadth / tuning_.order.strip_width) - 1 : 0;
    const double traffic = operand_bytes() + fitted::reread_share * rereads * along * extent_.batch +
                           (extent_.parts > 1 ? 0 : fitted::write_share * output_bytes());
    const double efficiency = fitted::memory_efficiency - fitted::short_run_loss * 64 / config_.tile.k -
                              (streams() ? 0 : fitted::unstreamed_loss);
    // Pairs of multiprocessors get equal shares of the bandwidth, so those with more blocks end late and
    // alone. Lone blocks spread over the pairs, and clusters fill them.
    const double round = device_.multiprocessors / (config_.cluster.count() > 1 ? 1.0 : 2.0);
    const double uneven = 1 - blocks_ / (std::ceil(blocks_ / round) * round);
    return traffic / (efficiency * memory_rate()) * (1 + fitted::uneven_loss * uneven);
  }

  /// Whether the next kernel's blocks find room while this one's last wave runs.
  bool overlaps_neighbours() const {
    return 2 * blocks_ <= device_.multiprocessors * config_.resident_blocks;
  }

  double launch() const {
    if (is_warp()) return fitted::launch + fitted::warp_launch;
    return fitted::launch - (overlaps_neighbours() ? fitted::resident_gain : 0);
  }

  /// Of the chunks that one block finishes.
  double owned_share() const {
    const int chunks = config_.groups.count() * config_.bands() * chunks_per_band(config_);
    return static_cast<double>(ceil_div(chunks, config_.cluster.k)) / chunks;
  }

  double arithmetic() const {
    double cycles = 0;
    for (const Step& step : config_.epilogue->steps)
      cycles += fitted::instruction * instructions_of(step.function);
    for (const InputConfig& input : config_.epilogue->inputs) {
      const bool is_staged = config_.stages_inputs && input.matrix.transfer == Transfer::tma;
      if (input.varies_by_column && !is_staged)
        cycles += fitted::loaded_input * (input.varies_by_row ? (input.in_pairs ? 1 : 2) : 0.1);
    }
    return cycles * config_.tile.m * config_.tile_width() * owned_share();
  }

  double writing() const {
    const EpilogueConfig& epilogue = *config_.epilogue;
    const double elements = rows_ * width_ * epilogue.outputs.size();
    const double by_threads = Writer::is_asynchronous(epilogue)
                                  ? 0
                                  : fitted::thread_write * config_.tile.m * config_.tile_width() /
                                        std::min(config_.groups.count(), 4) * 2;
    return (elements * epilogue.widest_output_bytes() / fitted::write_rate + by_threads +
            fitted::written_line * written_lines() +
            fitted::chunk_overhead * config_.bands() * chunks_per_band(config_)) *
           owned_share();
  }

  double epilogue() const { return arithmetic() + writing(); }

  double cluster_sum() const {
    if (config_.cluster.k == 1) return 0;
    const double received = config_.tile.m * config_.tile.n * 4.0 * owned_share() * (config_.cluster.k - 1);
    return fitted::split + received / fitted::split_rate;
  }

  const MatmulConfig& config_;
  const Extent& extent_;
  const Device& device_;
  LaunchTuning tuning_;
  int64_t tiles_;
  int64_t resident_;
  double steps_;
  double blocks_;
  double rows_;  ///< Of the average tile.
  double width_;
  double columns_;
  double line_bytes_;
};

}  // namespace

Cost estimate(const MatmulConfig& config, const Extent& extent, std::span<const Repack> repacks,
              const Device& device) {
  if (extent.tiles(config) == 0) return {};
  Cost cost = Model(config, extent, device).cycles();
  if (!repacks.empty()) cost.passes += fitted::repack;
  for (const auto part : {&Cost::multiprocessors, &Cost::l2, &Cost::memory, &Cost::overhead, &Cost::passes})
    cost.*part *= cycle_seconds(device);
  for (const Repack& repack : repacks)
    cost.passes += 2.0 * repack.bytes() / (fitted::repack_efficiency * device.memory_bytes_per_second);
  cost.total = soft_max({cost.multiprocessors, cost.l2, cost.memory}) + cost.overhead + cost.passes;
  return cost;
}

double least_seconds(const MatmulConfig& config, const Extent& extent, const Device& device) {
  const double blocks = static_cast<double>(extent.tiles(config)) * config.cluster.count();
  const double steps = static_cast<double>(Scheduler::steps(config, extent.k, extent.parts));
  const double waves = config.cover == Cover::none ? std::max(blocks / device.multiprocessors, 1.0)
                                                   : std::ceil(blocks / device.multiprocessors);
  const double multiplying = waves * steps * multiply_cycles(config, extent, device) * cycle_seconds(device);
  const double reading =
      operand_bytes_of(config, extent) / (fitted::memory_efficiency * device.memory_bytes_per_second);
  return std::max(multiplying, reading) + (fitted::launch - fitted::resident_gain) * cycle_seconds(device);
}

}  // namespace warploom::kernels

#include "kernels/parts/scheduler.hpp"

#include <algorithm>

#include "support/integers.hpp"

namespace warploom::kernels {

using ir::Value;

namespace {

int64_t tiles_along_m(const MatmulConfig& config, const Job& job) {
  return ceil_div(job.m(), config.tile.m * config.cluster.m);
}

int64_t tiles_along_n(const MatmulConfig& config, const Job& job) {
  return ceil_div(job.n(), config.tile.n * config.cluster.n);
}

}  // namespace

ClusterPlace::ClusterPlace(ir::Builder& builder, Split cluster) {
  const Value rank = builder.special(ir::Special::cluster_rank);
  m = rank % cluster.m;
  n = rank / cluster.m % cluster.n;
  k = cluster.k > 1 ? rank / (cluster.m * cluster.n) : builder.u32(0);
}

int64_t Scheduler::cluster_tiles(const MatmulConfig& config, const Job& job) {
  return tiles_along_m(config, job) * tiles_along_n(config, job);
}

void Scheduler::add_arguments(NamedArguments& arguments, const MatmulConfig& config, const Job& job,
                              TileOrder order) {
  int64_t length = tiles_along_n(config, job);
  int64_t across = tiles_along_m(config, job);
  if (order.strips_along_m) std::swap(length, across);
  const int64_t width = std::clamp<int64_t>(order.strip_width, 1, across);
  arguments.add_count("tiles", length * across);
  arguments.add_count("steps", ceil_div(job.k(), config.tile.k));
  arguments.add_count("along_m", order.strips_along_m ? 1 : 0);
  arguments.add_count("length", length);
  arguments.add_count("full_strips", across / width);
  Divisor::add_arguments(arguments, "strip", width * length);
  Divisor::add_arguments(arguments, "width", width);
  Divisor::add_arguments(arguments, "last_width", std::max<int64_t>(across % width, 1));
}

Scheduler::Scheduler(const Parameters& parameters, const MatmulConfig& config)
    : parameters_(parameters), config_(config), place_(parameters.builder(), config.cluster) {
  first_tile_ = parameters.builder().special(ir::Special::block) / config.cluster.count();
  const Value all_steps = parameters["steps"];
  first_step_ = all_steps * place_.k / config.cluster.k;
  steps_ = all_steps * (place_.k + 1) / config.cluster.k - first_step_;
}

void Scheduler::for_each_tile(const ir::Builder::LoopBody& body) const {
  ir::Builder& b = parameters_.builder();
  // Blocks that split K add their sums through the pipeline's memory, so they stop after one tile.
  if (config_.cluster.k > 1) return body(first_tile_);
  b.loop(first_tile_, parameters_["tiles"], b.special(ir::Special::blocks) / config_.cluster.count(), body);
}

ir::Position Scheduler::origin(Value tile) const {
  const auto [strip, in_strip] = Divisor(parameters_, "strip").divide(tile);
  const Divisor full_width(parameters_, "width");
  const Divisor width =
      select(strip < parameters_["full_strips"], full_width, Divisor(parameters_, "last_width"));
  const auto [forwards, in_width] = width.divide(in_strip);
  const Value along = select((strip & 1) == 0, forwards, parameters_["length"] - 1 - forwards);
  const Value across = strip * full_width.value() + in_width;
  const Value along_m = parameters_["along_m"] != 0;
  return {(select(along_m, along, across) * config_.cluster.m + place_.m) * config_.tile.m,
          (select(along_m, across, along) * config_.cluster.n + place_.n) * config_.tile.n};
}

}  // namespace warploom::kernels

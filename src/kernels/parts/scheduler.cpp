#include "kernels/parts/scheduler.hpp"

#include <algorithm>

#include "support/integers.hpp"

namespace warploom::kernels {

using ir::Value;

namespace {

int64_t tiles_along_m(const MatmulConfig& config, int64_t m) {
  return ceil_div(m, config.tile.m * config.cluster.m);
}

int64_t tiles_along_n(const MatmulConfig& config, int64_t n) {
  return ceil_div(n, config.tile_width() * config.cluster.n);
}

}  // namespace

ClusterPlace::ClusterPlace(ir::Builder& builder, Split cluster) {
  const Value rank = builder.special(ir::Special::cluster_rank);
  m = rank % cluster.m;
  n = rank / cluster.m % cluster.n;
  k = cluster.k > 1 ? rank / (cluster.m * cluster.n) : builder.u32(0);
}

int64_t Scheduler::cluster_tiles(const MatmulConfig& config, int64_t m, int64_t n) {
  return tiles_along_m(config, m) * tiles_along_n(config, n);
}

int64_t Scheduler::steps(const MatmulConfig& config, int64_t k, int64_t parts) {
  return ceil_div(k, config.tile.k * config.cluster.k * parts);
}

void Scheduler::add_arguments(NamedArguments& arguments, const MatmulConfig& config, const Job& job,
                              TileOrder order) {
  int64_t length = tiles_along_n(config, job.n());
  int64_t across = tiles_along_m(config, job.m());
  if (order.strips_along_m) std::swap(length, across);
  const int64_t width = std::clamp<int64_t>(order.strip_width, 1, across);
  arguments.add_count("tiles", length * across * job.epilogue.batch);
  arguments.add_count("steps", steps(config, job.k(), job.parts));
  arguments.add_count("along_m", order.strips_along_m ? 1 : 0);
  arguments.add_count("length", length);
  arguments.add_count("full_strips", across / width);
  Divisor::add_arguments(arguments, "matrix", length * across);
  Divisor::add_arguments(arguments, "parts", job.parts);
  Divisor::add_arguments(arguments, "strip", width * length);
  Divisor::add_arguments(arguments, "width", width);
  Divisor::add_arguments(arguments, "last_width", std::max<int64_t>(across % width, 1));
}

Scheduler::Scheduler(const Parameters& parameters, const MatmulConfig& config)
    : parameters_(parameters),
      config_(config),
      place_(parameters.builder(), config.cluster),
      first_tile_(parameters.builder().special(ir::Special::block) / config.cluster.count()),
      clusters_(parameters.builder().special(ir::Special::blocks) / config.cluster.count()) {}

void Scheduler::for_each_tile(ir::Input team, int teams, const ir::Builder::LoopBody& body) const {
  // Blocks that split K add their sums through the pipeline's memory, so they stop after one tile.
  if (config_.cluster.k > 1) return body(first_tile_);
  parameters_.builder().loop(first_tile_ + clusters_ * team, parameters_["tiles"], clusters_ * teams, body);
}

Work Scheduler::work(Value tile) const {
  const auto [matrix, in_matrix] = Divisor(parameters_, "matrix").divide(tile);
  const auto [batch, part] = Divisor(parameters_, "parts").divide(matrix);
  return {
      {matrix, origin(in_matrix)}, batch, (part * config_.cluster.k + place_.k) * steps() * config_.tile.k};
}

ir::Position Scheduler::origin(Value tile_in_matrix) const {
  const auto [strip, in_strip] = Divisor(parameters_, "strip").divide(tile_in_matrix);
  const Divisor full_width(parameters_, "width");
  const Divisor width =
      select(strip < parameters_["full_strips"], full_width, Divisor(parameters_, "last_width"));
  const auto [forwards, in_width] = width.divide(in_strip);
  const Value along = select((strip & 1) == 0, forwards, parameters_["length"] - 1 - forwards);
  const Value across = strip * full_width.value() + in_width;
  const Value along_m = parameters_["along_m"] != 0;
  return {(select(along_m, along, across) * config_.cluster.m + place_.m) * config_.tile.m,
          (select(along_m, across, along) * config_.cluster.n + place_.n) * config_.tile_width()};
}

}  // namespace warploom::kernels

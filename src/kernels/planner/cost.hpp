#pragma once

#include <span>

#include "kernels/matmul.hpp"
#include "kernels/repack.hpp"

// What a kernel is expected to take, without running it.
namespace warploom::kernels {

/// A job's sizes, with K in that many parts.
struct Extent {
  int64_t m;
  int64_t n;
  int64_t k;
  int64_t batch;
  int64_t parts;

  static Extent of(const Job& job, int64_t parts) {
    return {job.m(), job.n(), job.k(), job.epilogue.batch / job.parts, parts};
  }
  int64_t tiles(const MatmulConfig& config) const {
    return Scheduler::cluster_tiles(config, m, n) * batch * parts;
  }
};

/// How many clusters of this kernel the device runs at once.
int64_t resident_clusters(const MatmulConfig& config, const Device& device);

LaunchTuning choose_tuning(const MatmulConfig& config, const Extent& extent, const Device& device);

double plan_seconds(const MatmulConfig& config, const Extent& extent, std::span<const Repack> repacks,
                    const Device& device);

}  // namespace warploom::kernels

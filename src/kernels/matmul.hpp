#pragma once

#include "ir/kernel.hpp"
#include "kernels/job.hpp"
#include "kernels/parts/loader.hpp"
#include "kernels/parts/pipeline.hpp"
#include "kernels/parts/scheduler.hpp"

// The matmul skeleton: a scheduler, a pipeline, a loader for each operand, a multiplier and an epilogue.
namespace warploom::kernels {

/// The choices that a launch makes without a new kernel.
struct LaunchTuning {
  int64_t clusters = 1;
  TileOrder order;
  Overlap overlap;
  int pace = 2;  ///< See `Epilogue`.
  CacheUse cache;
};

Arch arch_of(const MatmulConfig& config);
int shared_bytes(const MatmulConfig& config);

ir::Kernel build_kernel(const KernelConfig& kernel, const MatmulConfig& config);

Launch matmul_launch(const MatmulConfig& config, const Job& job, const LaunchTuning& tuning);

}  // namespace warploom::kernels

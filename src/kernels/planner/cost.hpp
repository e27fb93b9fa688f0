#pragma once

#include <span>

#include "kernels/planner/extent.hpp"
#include "kernels/repack.hpp"

// What a plan is expected to take, without running it.
namespace warploom::kernels {

/// In seconds. The resources work side by side, so the total is near the largest of them plus the overhead.
struct Cost {
  double multiprocessors = 0;  ///< The busiest one's instructions, or its shared memory.
  double l2 = 0;
  double memory = 0;
  double overhead = 0;  ///< Launching, filling the pipeline, and what follows the last step.
  double passes = 0;    ///< Repacks and folds.
  double total = 0;
};

Cost estimate(const MatmulConfig& config, const Extent& extent, std::span<const Repack> repacks,
              const Device& device);

/// No plan with that tile is expected to be faster.
double least_seconds(const MatmulConfig& config, const Extent& extent, const Device& device);

}  // namespace warploom::kernels

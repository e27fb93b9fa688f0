#pragma once

#include "kernels/planner/extent.hpp"

namespace warploom::kernels {

/// How many clusters of this kernel the device runs at once.
int64_t resident_clusters(const MatmulConfig& config, const Device& device);

/// The grid, the order of the tiles and the use of L2 for one kernel on one problem.
LaunchTuning choose_tuning(const MatmulConfig& config, const Extent& extent, const Device& device);

}  // namespace warploom::kernels

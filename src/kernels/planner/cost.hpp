#pragma once

#include <span>

#include "kernels/matmul.hpp"
#include "kernels/repack.hpp"

// What a kernel is expected to take, without running it.
namespace warploom::kernels {

/// How many clusters of this kernel the device runs at once.
int64_t resident_clusters(const MatmulConfig& config, const Device& device);

LaunchTuning choose_tuning(const MatmulConfig& config, const Job& job, const Device& device);

double matmul_seconds(const MatmulConfig& config, const Job& job, const Device& device);
double repack_seconds(std::span<const Repack> repacks, const Device& device);

}  // namespace warploom::kernels

#pragma once

#include <vector>

#include "ir/kernel.hpp"
#include "kernels/job.hpp"

// What many blocks have each computed a part of, a second kernel combines. Unlike atomic additions, that
// gives the same bits every time.
namespace warploom::kernels {

struct FoldJob {
  Reduction combine = Reduction::sum;
  int64_t parts = 0;
  /// For each half, `parts` f32 matrices for each of the epilogue's, whose rows start at multiples of 16
  /// bytes.
  std::vector<BufferMatrix> partials;
  EpilogueJob epilogue;
};

ir::Kernel build_kernel(const KernelConfig& kernel, const FoldConfig& config);

Launch fold_launch(const FoldJob& job, Arch arch);

}  // namespace warploom::kernels

#pragma once

#include <span>

#include "ir/kernel.hpp"
#include "kernels/job.hpp"

// TMA cannot read lines that start off a multiple of 16 bytes. Copying such operands into the workspace first
// costs far less than giving up TMA and wgmma.
namespace warploom::kernels {

struct Repack {
  BufferMatrix source;
  BufferMatrix copy;

  /// The copy has its lines along the source's smaller stride.
  Repack(const BufferMatrix& source, Workspace& workspace);

  int64_t bytes() const;
};

/// The most that one matrix of a launch may have.
inline constexpr int64_t most_repack_bytes = int64_t{1} << 33;

ir::Kernel build_kernel(const KernelConfig& kernel, const RepackConfig& config);

Launch repack_launch(std::span<const Repack> repacks);

}  // namespace warploom::kernels

#pragma once

#include <vector>

#include "kernels/plan.hpp"
#include "runtime/kernel_loader.hpp"

namespace warploom::runtime {

/// Any plan, loaded on a GPU.
///
/// Its kernels are generated, checked and assembled once for the process, or read from the disk cache, and
/// are never unloaded: a queued launch or a captured graph may outlive every plan that refers to them. Sizes
/// are launch arguments, so their number is bounded. Threads may make plans at once, and then assemble in
/// parallel.
class GpuPlan {
 public:
  GpuPlan(const Gpu& gpu, kernels::Plan plan);

  /// Loads many plans, assembling on every core.
  static std::vector<GpuPlan> load_all(const Gpu& gpu, const std::vector<kernels::Plan>& plans);

  /// Queues the launches. It trusts the addresses, allocates nothing, and takes no lock of ours in a thread
  /// that has its own context.
  void launch(const Operands& operands, Stream stream) const;

  const kernels::Plan& plan() const { return plan_; }
  /// What making this plan cost, which is nothing for a kernel that was already loaded.
  const CompileTimes& times() const { return times_; }
  /// What the assembler said of its kernels: see `performance_warnings`.
  std::string assembler_log() const;

 private:
  const Gpu* gpu_;
  kernels::Plan plan_;
  std::vector<const LoadedKernel*> kernels_;  ///< One for each launch.
  CompileTimes times_;
};

}  // namespace warploom::runtime

#pragma once

#include <vector>

#include "runtime/trial.hpp"

namespace warploom::runtime {

/// Copies of a trial's operands on a GPU, enough of them that launches which take them in turn find nothing
/// in the L2 cache.
class RotatingOperands {
 public:
  RotatingOperands(const Gpu& gpu, const Problem& problem, const Trial& trial, int64_t workspace_bytes);

  /// A graph of `launches` launches on `stream`, each on the next copy.
  GpuGraph capture(const GpuStream& stream, int64_t launches,
                   const std::function<void(const Operands&, Stream)>& launch) const;

  int64_t copies() const { return std::ssize(operands_); }

 private:
  std::optional<GpuMemory> memory_;
  std::vector<Operands> operands_;
};

}  // namespace warploom::runtime

#pragma once

#include <functional>
#include <span>
#include <vector>

#include "runtime/gpu_resources.hpp"
#include "warploom/matmul.hpp"

namespace warploom::bench {

/// Device memory full of normal random bf16 values, made once, on which any number of problems are timed.
class Testbed {
 public:
  explicit Testbed(const runtime::Gpu& gpu);

  using Contender = std::function<void(const Operands&, Stream)>;

  /// Each contender's median seconds a launch. Their graphs take turns, and each runs for about `seconds`
  /// through 200 MiB of operands.
  std::vector<double> time(const Problem& problem, std::span<const Contender> contenders,
                           double expected_seconds, double seconds, int rounds) const;

  /// Whether a sample of the outputs, corners included, is near the float64 sums.
  bool is_right(const Problem& problem, const Contender& contender) const;

 private:
  Operands operands(const Problem& problem, int64_t copy) const;
  double input(const void* matrix, int64_t index) const;

  const runtime::Gpu& gpu_;
  std::vector<uint16_t> pattern_;
  runtime::GpuMemory inputs_;
  runtime::GpuMemory outputs_;
  runtime::GpuMemory workspace_;
  runtime::GpuStream stream_;
};

}  // namespace warploom::bench

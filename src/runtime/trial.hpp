#pragma once

#include <functional>

#include "kernels/plan.hpp"
#include "problem/host_matrix.hpp"
#include "problem/verify.hpp"
#include "runtime/gpu_resources.hpp"
#include "warploom/oracle.hpp"

namespace warploom::runtime {

/// Something that can compute a problem, and where its operands have to be.
struct Contender {
  std::string name;          ///< For messages: "the GPU".
  const Gpu* gpu = nullptr;  ///< Null for host memory.
  int64_t workspace_bytes = 0;
  std::function<void(const Operands&, Stream)> launch;
};

/// A problem's inputs in guarded host memory, on which any number of contenders can be run and judged.
class Trial {
 public:
  /// Throws an EnvironmentError at once if the host, or `gpu` unless it is null, has too little memory.
  Trial(const Problem& problem, const Gpu* gpu, TestData data, uint64_t seed);
  Trial(const Problem& problem, const Gpu* gpu, const void* a, const void* b);

  struct Outcome {
    GuardedMatrix d;
    /// From the reference, or a write outside the output or the workspace.
    std::optional<Divergence> divergence;
  };

  Outcome run(const Contender& contender) const;

  const GuardedMatrix& a() const { return a_; }
  const GuardedMatrix& b() const { return b_; }

 private:
  std::optional<Divergence> judge(const std::string& who, const GuardedMatrix& d,
                                  const GuardedMatrix& workspace) const;

  Problem problem_;
  GuardedMatrix a_;
  GuardedMatrix b_;
  VerifyOptions options_;
};

/// `run_oracle` for any plan. The GPU takes part unless it is null, and the emulator then stands for that
/// GPU.
OracleReport run_oracle(const Problem& problem, const kernels::Plan& plan, Arch arch, const Gpu* gpu,
                        TestData data, uint64_t seed);

}  // namespace warploom::runtime

#pragma once

#include <functional>
#include <map>

#include "kernels/plan.hpp"
#include "problem/buffers.hpp"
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
  /// Some of the problem's buffers, by their index.
  using Matrices = std::map<size_t, GuardedMatrix>;

  /// Copies the inputs and scalars that `given` has, and draws those that are null or missing. Throws an
  /// EnvironmentError at once if the host, or `gpu` unless it is null, has too little memory.
  Trial(const Problem& problem, const Gpu* gpu, TestData data, uint64_t seed, const Operands& given = {});

  /// From now on D is written over the epilogue's input of that name, which has to have D's layout.
  void compute_in_place(std::string_view input);

  struct Outcome {
    Matrices outputs;
    /// From the reference, or a write outside an output or the workspace.
    std::optional<Divergence> divergence;
  };

  Outcome run(const Contender& contender) const;

  /// For contenders on one GPU. The inputs are uploaded once, and a result that has the bytes of one that
  /// passed is not judged again.
  std::vector<std::optional<Divergence>> run_each(std::span<const Contender> contenders) const;

  const std::vector<ProblemBuffer>& buffers() const { return buffers_; }
  const Matrices& inputs() const { return inputs_; }

  /// The trial's scalars, and the address that `locate` gives each buffer's index.
  Operands operands(const std::function<std::byte*(size_t)>& locate) const;

  /// "D[3, 5]", or "total[1, 3, 0]" for the epilogue's output of that name in a batch.
  std::string name_element(size_t buffer, int64_t batch, int64_t row, int64_t column) const;

 private:
  class OnGpu;

  Matrices poisoned_outputs() const;
  Operands on_host(const Matrices& outputs) const;
  std::optional<Divergence> judge(const std::string& who, const Matrices& outputs) const;

  Problem problem_;
  std::vector<ProblemBuffer> buffers_;
  Matrices inputs_;
  ShortList<float, most_epilogue_scalars> scalars_;
  VerifyOptions options_;
  std::optional<size_t> under_d_;
};

/// `run_oracle` for any plan: it reads the options' data, seed and `in_place`. The GPU takes part unless it
/// is null, and the emulator then stands for that GPU.
OracleReport run_oracle(const Problem& problem, const kernels::Plan& plan, Arch arch, const Gpu* gpu,
                        const OracleOptions& options);

}  // namespace warploom::runtime

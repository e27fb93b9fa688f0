#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "warploom/device.hpp"
#include "warploom/error.hpp"
#include "warploom/operands.hpp"
#include "warploom/problem.hpp"

namespace warploom {

/// Whether there is a driver, and a GPU that it can use. The first call loads the driver.
bool has_gpu();

/// This machine's GPUs, in the driver's order. Throws an EnvironmentError that says why if there is none.
std::vector<Device> gpus();

/// Stands for the GPU of the calling thread's CUDA context, or for GPU 0 if it has no context.
inline constexpr int current_gpu = -1;

/// A `cudaStream_t` or `CUstream`. Null is the default stream.
using Stream = void*;

/// Waits for the work queued on a stream.
void synchronize(Stream stream, int gpu = current_gpu);

/// What `MatrixFormat::alignment` may say of a matrix at `address`. More than 16 bytes gains nothing, so
/// problems that differ only beyond that are the same problem.
inline int alignment_of(const void* address) {
  const uintptr_t low_bits = reinterpret_cast<uintptr_t>(address) | 16;
  return static_cast<int>(low_bits & (~low_bits + 1));
}

/// The seconds that each step from a problem to its loaded kernels took. Kernels are made in parallel, and
/// their times added.
struct CompileTimes {
  double plan = 0;
  double ptx = 0;
  double check = 0;
  double assemble = 0;
  double cache = 0;  ///< Reading and writing the disk cache.
  double load = 0;
  int kernels_assembled = 0;  ///< The others were in the disk cache, or already loaded.
};

/// Told the share of an emulation that is done, on the calling thread, about 20 times a second. It may throw
/// to stop the emulation.
using Progress = std::function<void(double)>;

/// A problem's kernels, ready to launch. Copies are cheap, and any number of threads may share one.
///
///     const Matmul matmul = Matmul::on_gpu(problem);
///     matmul.launch({a, b, d, workspace}, stream);
class Matmul {
 public:
  /// Plans the problem, and compiles and loads its kernels. Recent problems are remembered, so asking again
  /// costs one look-up. It may be called during graph capture.
  static Matmul on_gpu(const Problem& problem, int gpu = current_gpu, const PlanLimits& limits = {});

  /// The kernels that `device` would run, to be run on the CPU with the same bits as their result.
  static Matmul on_emulator(const Problem& problem, const Device& device = device_named("h100-sxm"),
                            Progress progress = {}, const PlanLimits& limits = {});

  /// On a GPU, queues the work on `stream` and returns: it allocates nothing and waits for nothing. It uses
  /// the calling thread's context if that is on this GPU, else the GPU's primary one. On the emulator it
  /// computes the result before it returns.
  ///
  /// Throws an InputError if an address is null or less aligned than the problem says, or if an output
  /// overlaps anything else. The exception is that it may be exactly one of the epilogue's inputs.
  void launch(const Operands& operands, Stream stream = nullptr) const;

  int64_t workspace_bytes() const;
  const Problem& problem() const;
  const Device& device() const;
  /// The GPU's ordinal, or nothing on the emulator.
  std::optional<int> gpu() const;
  /// The plan, in a few lines for people.
  std::string plan() const;
  /// Of the call that first asked for this problem.
  const CompileTimes& compile_times() const;

  struct Implementation;

 private:
  explicit Matmul(std::shared_ptr<const Implementation> implementation);

  std::shared_ptr<const Implementation> implementation_;
};

/// A size for one workspace that serves this problem at any m up to `problem.m`. With that size as their
/// `PlanLimits::workspace_bytes`, all of those problems have a plan, and none asks for more.
int64_t workspace_bytes_up_to(const Problem& problem, const Device& device, const PlanLimits& limits = {});

/// The forms that a problem takes on its way to the GPU.
enum class Stage : uint8_t { plan, ir, ptx, cubin };

/// Compiles `problem` for `device` as far as `stage`, with no need of that GPU. Only a cubin needs a tool:
/// the driver, or else `ptxas`.
std::string emit(const Problem& problem, const Device& device, Stage stage, const PlanLimits& limits = {});

}  // namespace warploom

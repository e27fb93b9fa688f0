#pragma once

#include <functional>
#include <memory>
#include <span>

#include "runtime/gpu.hpp"

// What the command, the oracle and the benchmarks need around a launch. A `Matmul` itself owns none of these.

namespace warploom::runtime {

/// A driver's handle that is released through a member of the driver's table.
template <typename Handle, cuda::Result (*cuda::Driver::*release)(Handle)>
struct Releaser {
  void operator()(Handle handle) const { (cuda::driver().*release)(handle); }
};

template <typename Handle, cuda::Result (*cuda::Driver::*release)(Handle)>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Releaser<Handle, release>>;

/// Memory of a GPU, aligned to 256 bytes. Its copies wait for the work queued on every `GpuStream`, and such
/// work waits for them.
class GpuMemory {
 public:
  /// Throws an EnvironmentError that gives the bytes needed and the bytes free.
  GpuMemory(const Gpu& gpu, int64_t bytes);
  GpuMemory(const Gpu& gpu, std::span<const std::byte> contents);

  /// Throws that error if fewer than `bytes` are free.
  static void require(const Gpu& gpu, int64_t bytes);

  /// Null if it is empty.
  std::byte* data() const { return memory_.get(); }

  void fill(std::byte value) const;
  void upload(std::span<const std::byte> source, int64_t offset = 0) const;
  void download(std::span<std::byte> target, int64_t offset = 0) const;

 private:
  struct Free {
    const Gpu* gpu;
    void operator()(std::byte* address) const;
  };

  const Gpu& gpu() const { return *memory_.get_deleter().gpu; }

  std::unique_ptr<std::byte, Free> memory_;
  int64_t bytes_;
};

class GpuStream {
 public:
  explicit GpuStream(const Gpu& gpu);

  const Gpu& gpu() const { return *gpu_; }
  cuda::Stream get() const { return stream_.get(); }

 private:
  const Gpu* gpu_;
  Owned<cuda::Stream, &cuda::Driver::stream_destroy> stream_;
};

/// Waits for a stream. A fault in one of its kernels is an EnvironmentError.
void synchronize(const Gpu& gpu, cuda::Stream stream);

/// Work that is recorded once, and then timed with no host work between its launches.
class GpuGraph {
 public:
  /// Captures what `enqueue` launches on `stream`, which has to outlive the graph.
  GpuGraph(const GpuStream& stream, const std::function<void()>& enqueue);

  /// Runs it once, waits, and returns the GPU's time.
  double replay_seconds() const;

 private:
  using Event = Owned<cuda::Event, &cuda::Driver::event_destroy>;

  const GpuStream* stream_;
  Owned<cuda::GraphExec, &cuda::Driver::graph_exec_destroy> graph_;
  Event start_;
  Event end_;
};

}  // namespace warploom::runtime

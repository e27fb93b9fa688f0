#include "runtime/gpu_resources.hpp"

#include "support/fail.hpp"
#include "support/integers.hpp"

namespace warploom::runtime {

using cuda::check;
using cuda::driver;

GpuMemory::GpuMemory(const Gpu& gpu, int64_t bytes) : memory_(nullptr, Free{&gpu}), bytes_(bytes) {
  if (bytes == 0) return;
  const ContextScope scope(gpu);
  cuda::Address address = nullptr;
  const cuda::Result result = driver().memory_allocate(&address, bytes);
  if (result == cuda::Result::out_of_memory) require(gpu, bytes);
  check(result, "allocate GPU memory");
  memory_.reset(static_cast<std::byte*>(address));
}

GpuMemory::GpuMemory(const Gpu& gpu, std::span<const std::byte> contents)
    : GpuMemory(gpu, std::ssize(contents)) {
  upload(contents);
}

void GpuMemory::require(const Gpu& gpu, int64_t bytes) {
  const ContextScope scope(gpu);
  size_t free = 0;
  size_t total = 0;
  check(driver().memory_info(&free, &total), "query the GPU's memory");
  if (static_cast<size_t>(bytes) <= free) return;
  fail<EnvironmentError>("out of GPU memory: {} MiB are needed, and {} has {} of its {} MiB free",
                         ceil_div(bytes, 1 << 20), gpu.device().name, free >> 20, total >> 20);
}

void GpuMemory::Free::operator()(std::byte* address) const {
  try {
    const ContextScope scope(*gpu);
    driver().memory_free(address);
  } catch (const EnvironmentError&) {  // NOLINT(bugprone-empty-catch): the memory has gone with its context.
  }
}

void GpuMemory::fill(std::byte value) const {
  if (bytes_ == 0) return;
  const ContextScope scope(gpu());
  check(driver().memory_fill(data(), static_cast<unsigned char>(value), bytes_), "fill GPU memory");
}

void GpuMemory::upload(std::span<const std::byte> source, int64_t offset) const {
  ensure(offset + std::ssize(source) <= bytes_, "a copy stays inside its allocation");
  if (source.empty()) return;
  const ContextScope scope(gpu());
  check(driver().copy_to_device(data() + offset, source.data(), source.size()), "copy to the GPU");
}

void GpuMemory::download(std::span<std::byte> target, int64_t offset) const {
  ensure(offset + std::ssize(target) <= bytes_, "a copy stays inside its allocation");
  if (target.empty()) return;
  const ContextScope scope(gpu());
  check(driver().copy_to_host(target.data(), data() + offset, target.size()), "copy from the GPU");
}

GpuStream::GpuStream(const Gpu& gpu) : gpu_(&gpu) {
  const ContextScope scope(gpu);
  cuda::Stream stream = nullptr;
  check(driver().stream_create(&stream, 0), "create a stream");
  stream_.reset(stream);
}

void synchronize(const Gpu& gpu, cuda::Stream stream) {
  const ContextScope scope(gpu);
  check(driver().stream_synchronize(stream), "finish the GPU's work");
}

GpuGraph::GpuGraph(const GpuStream& stream, const std::function<void()>& enqueue) : stream_(&stream) {
  const ContextScope scope(stream.gpu());
  Owned<cuda::Graph, &cuda::Driver::graph_destroy> captured;
  const auto end_capture = [&] {
    cuda::Graph graph = nullptr;
    const cuda::Result result = driver().capture_end(stream.get(), &graph);
    captured.reset(graph);
    return result;
  };
  // The strictest mode, which is also PyTorch's, so that what is timed here can be captured there.
  check(driver().capture_begin(stream.get(), cuda::CaptureMode::global), "capture a graph");
  try {
    enqueue();
  } catch (...) {
    end_capture();
    throw;
  }
  check(end_capture(), "capture a graph");

  cuda::GraphExec graph = nullptr;
  check(driver().graph_instantiate(&graph, captured.get(), 0), "instantiate a graph");
  graph_.reset(graph);
  for (Event* owner : {&start_, &end_}) {
    cuda::Event event = nullptr;
    check(driver().event_create(&event, 0), "create an event");
    owner->reset(event);
  }
}

double GpuGraph::replay_seconds() const {
  const ContextScope scope(stream_->gpu());
  check(driver().event_record(start_.get(), stream_->get()), "time a graph");
  check(driver().graph_launch(graph_.get(), stream_->get()), "launch a graph");
  check(driver().event_record(end_.get(), stream_->get()), "time a graph");
  synchronize(stream_->gpu(), stream_->get());
  float milliseconds = 0;
  check(driver().event_elapsed(&milliseconds, start_.get(), end_.get()), "time a graph");
  return milliseconds * 1e-3;
}

}  // namespace warploom::runtime

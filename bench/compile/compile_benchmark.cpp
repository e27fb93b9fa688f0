// The host's time on the way from a problem to a launch. Only the last benchmark needs a GPU.

#include <benchmark/benchmark.h>

#include "runtime/gpu_resources.hpp"
#include "warploom/matmul.hpp"

namespace warploom {
namespace {

Problem dense(int64_t m, int64_t n, int64_t k) {
  return {m, n, k, row_major(Element::bf16, k), column_major(Element::bf16, k), row_major(Element::bf16, n)};
}

void problem_to(benchmark::State& state, Stage stage, const char* device_name) {
  const Problem problem = dense(state.range(0), state.range(1), state.range(2));
  const Device device = device_named(device_name);
  for ([[maybe_unused]] const auto iteration : state) benchmark::DoNotOptimize(emit(problem, device, stage));
}

void usual_shapes(benchmark::internal::Benchmark* benchmark) {
  benchmark->Args({4096, 4096, 4096})->Args({16, 4096, 14336})->Args({4097, 4097, 4097});
  benchmark->Unit(benchmark::kMicrosecond);
}

BENCHMARK_CAPTURE(problem_to, plan_h100, Stage::plan, "h100-sxm")->Apply(usual_shapes);
BENCHMARK_CAPTURE(problem_to, ptx_h100, Stage::ptx, "h100-sxm")->Apply(usual_shapes);
BENCHMARK_CAPTURE(problem_to, ptx_a100, Stage::ptx, "a100")->Apply(usual_shapes);

/// The look-up of a known problem and its launch, as a framework makes them for each call.
void find_and_launch(benchmark::State& state) {
  if (!has_gpu()) return state.SkipWithError("this machine has no GPU");
  const runtime::Gpu& gpu = runtime::Gpu::get();
  const runtime::ContextScope scope(gpu);
  const runtime::GpuStream stream(gpu);
  const runtime::GpuMemory memory(gpu, 4 << 20);
  const Problem problem = dense(64, 64, 64);
  const Operands operands{memory.data(), memory.data(), memory.data() + (1 << 20), memory.data() + (2 << 20)};
  Matmul::on_gpu(problem);
  int64_t queued = 0;
  for ([[maybe_unused]] const auto iteration : state) {
    Matmul::on_gpu(problem).launch(operands, stream.get());
    // A full queue would make a launch wait for the GPU.
    if (++queued % 256 != 0) continue;
    state.PauseTiming();
    synchronize(stream.get());
    state.ResumeTiming();
  }
  synchronize(stream.get());
}

BENCHMARK(find_and_launch)->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace warploom

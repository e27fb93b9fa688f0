#include "warploom/matmul.hpp"

#include <variant>

#include "problem/matrix.hpp"
#include "problem/validate.hpp"
#include "runtime/emulated_plan.hpp"
#include "runtime/gpu_plan.hpp"
#include "runtime/lru_cache.hpp"
#include "runtime/tuned_plans.hpp"
#include "support/fail.hpp"
#include "support/stopwatch.hpp"

namespace warploom {

using runtime::EmulatedPlan;
using runtime::Gpu;
using runtime::GpuPlan;

struct Matmul::Implementation {
  Problem problem;
  Device device;
  std::optional<int> gpu;
  Progress progress;
  CompileTimes times;
  std::variant<GpuPlan, EmulatedPlan> loaded;

  const kernels::Plan& plan() const {
    return std::visit([](const auto& any) -> const kernels::Plan& { return any.plan(); }, loaded);
  }
};

namespace {

/// Enough for every batch size that a server meets, in a few megabytes.
constexpr size_t remembered_problems = 4096;

using Request = std::tuple<Problem, int, uint64_t>;

struct RequestHash {
  size_t operator()(const Request& request) const {
    const Problem& problem = std::get<0>(request);
    uint64_t hash = std::get<1>(request);
    for (const int64_t part : {problem.m, problem.n, problem.k, problem.a.row_stride, problem.a.column_stride,
                               problem.b.row_stride, problem.b.column_stride, problem.d.row_stride}) {
      hash = (hash ^ part) * 0x9e3779b97f4a7c15;
    }
    return hash ^ hash >> 32;
  }
};

/// Plans the problem, and hands the plan to `load`.
template <typename Load>
auto prepare(const Problem& problem, const Device& device, std::optional<int> gpu, Progress progress,
             Load&& load) {
  Stopwatch watch;
  validate(problem);
  kernels::Plan plan = runtime::choose_plan(problem, device);
  const double planning = watch.lap();
  auto loaded = load(std::move(plan));
  CompileTimes times = loaded.times();
  times.plan = planning;
  return std::make_shared<const Matmul::Implementation>(
      Matmul::Implementation{problem, device, gpu, std::move(progress), times, std::move(loaded)});
}

void validate_workspace(const Problem& problem, int64_t bytes, const Operands& operands) {
  if (bytes == 0) return;
  const void* address = operands.workspace;
  if (address == nullptr || reinterpret_cast<uintptr_t>(address) % 256 != 0) {
    fail("this matmul needs a workspace of {} bytes at a multiple of 256, got the address {}", bytes,
         address);
  }
  const Matrix workspace{1, bytes, row_major(Element::u8, bytes)};
  if (overlap(workspace, address, matrix_a(problem), operands.a)) fail("the workspace overlaps a");
  if (overlap(workspace, address, matrix_b(problem), operands.b)) fail("the workspace overlaps b");
  if (overlap(workspace, address, matrix_d(problem), operands.d)) fail("the workspace overlaps the output");
}

}  // namespace

bool has_gpu() {
  try {
    return cuda::has_driver() && !Gpu::all().empty();
  } catch (const EnvironmentError&) {
    return false;
  }
}

std::vector<Device> gpus() {
  std::vector<Device> devices;
  for (const Gpu& gpu : Gpu::all()) devices.push_back(gpu.device());
  return devices;
}

void synchronize(Stream stream, int gpu) { runtime::synchronize(Gpu::get(gpu), stream); }

Matmul::Matmul(std::shared_ptr<const Implementation> implementation)
    : implementation_(std::move(implementation)) {}

Matmul Matmul::on_gpu(const Problem& problem, int gpu) {
  static auto& recent = *new runtime::LruCache<Request, Matmul, RequestHash>(remembered_problems);
  const Gpu& target = Gpu::get(gpu);
  const Request request{problem, target.ordinal(), runtime::tuning_epoch()};
  if (std::optional<Matmul> known = recent.find(request)) return std::move(*known);
  Matmul matmul(prepare(problem, target.device(), target.ordinal(), {},
                        [&](kernels::Plan plan) { return GpuPlan(target, std::move(plan)); }));
  recent.add(request, matmul);
  return matmul;
}

Matmul Matmul::on_emulator(const Problem& problem, const Device& device, Progress progress) {
  return Matmul(prepare(problem, device, std::nullopt, std::move(progress), [&](kernels::Plan plan) {
    return EmulatedPlan(problem, std::move(plan), device.arch);
  }));
}

void Matmul::launch(const Operands& operands, Stream stream) const {
  const Implementation& self = *implementation_;
  validate_addresses(self.problem, operands.a, operands.b, operands.d);
  validate_workspace(self.problem, workspace_bytes(), operands);
  if (const auto* on_gpu = std::get_if<GpuPlan>(&self.loaded)) return on_gpu->launch(operands, stream);
  const auto findings =
      std::get<EmulatedPlan>(self.loaded).run(operands, EmulatedPlan::Checks::bounds, self.progress);
  if (!findings.empty()) bug("a generated kernel has a fault: " + to_string(findings.front()));
}

int64_t Matmul::workspace_bytes() const { return implementation_->plan().workspace_bytes; }
const Problem& Matmul::problem() const { return implementation_->problem; }
const Device& Matmul::device() const { return implementation_->device; }
std::optional<int> Matmul::gpu() const { return implementation_->gpu; }
std::string Matmul::plan() const { return kernels::describe(implementation_->plan()); }
const CompileTimes& Matmul::compile_times() const { return implementation_->times; }

}  // namespace warploom

#include "warploom/matmul.hpp"

#include <algorithm>
#include <variant>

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
  PlanLimits limits;
  OperandRules rules;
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

/// Of what usually differs between the problems of one process.
uint64_t hash_of(const Problem& problem) {
  uint64_t hash = problem.epilogue ? std::hash<std::string_view>()(problem.epilogue.text()) : 0;
  for (const int64_t part :
       {problem.m, problem.n, problem.k, problem.batch, problem.a.row_stride, problem.a.column_stride,
        problem.b.row_stride, problem.b.column_stride, problem.d.row_stride}) {
    hash = (hash ^ part) * 0x9e3779b97f4a7c15;
  }
  return hash;
}

/// Plans the problem, and hands the plan to `load`.
template <typename Load>
auto prepare(const Problem& problem, const PlanLimits& limits, const Device& device, std::optional<int> gpu,
             Progress progress, Load&& load) {
  Stopwatch watch;
  validate(problem);
  kernels::Plan plan = runtime::choose_plan(problem, device, limits);
  OperandRules rules(problem, plan.workspace_bytes);
  const double planning = watch.lap();
  auto loaded = load(std::move(plan));
  CompileTimes times = loaded.times();
  times.plan = planning;
  return std::make_shared<const Matmul::Implementation>(Matmul::Implementation{
      problem, limits, std::move(rules), device, gpu, std::move(progress), times, std::move(loaded)});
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

int64_t workspace_bytes_up_to(const Problem& problem, const Device& device, const PlanLimits& limits) {
  validate(problem);
  // No kind of plan needs more for fewer rows, so each of these still fits at a smaller m.
  return std::ranges::max(kernels::rank_plans(problem, device, limits), {}, &kernels::Plan::workspace_bytes)
      .workspace_bytes;
}

Matmul::Matmul(std::shared_ptr<const Implementation> implementation)
    : implementation_(std::move(implementation)) {}

Matmul Matmul::on_gpu(const Problem& problem, int gpu, const PlanLimits& limits) {
  static auto& recent = *new runtime::LruCache<Matmul>(remembered_problems);
  const Gpu& target = Gpu::get(gpu);
  // A tuning changes every hash, so that no plan from before it is found.
  const uint64_t hash = hash_of(problem) + runtime::tuning_epoch();
  const auto matches = [&](const Matmul& matmul) {
    const Implementation& known = *matmul.implementation_;
    return known.gpu == target.ordinal() && known.limits == limits && known.problem == problem;
  };
  if (std::optional<Matmul> known = recent.find(hash, matches)) return std::move(*known);
  Matmul matmul(prepare(problem, limits, target.device(), target.ordinal(), {},
                        [&](kernels::Plan plan) { return GpuPlan(target, std::move(plan)); }));
  recent.add(hash, matmul);
  return matmul;
}

Matmul Matmul::on_emulator(const Problem& problem, const Device& device, Progress progress,
                           const PlanLimits& limits) {
  return Matmul(prepare(problem, limits, device, std::nullopt, std::move(progress), [&](kernels::Plan plan) {
    return EmulatedPlan(problem, std::move(plan), device.arch);
  }));
}

void Matmul::launch(const Operands& operands, Stream stream) const {
  const Implementation& self = *implementation_;
  self.rules.check(operands);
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

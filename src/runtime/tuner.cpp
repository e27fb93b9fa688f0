#include <algorithm>
#include <future>

#include "problem/validate.hpp"
#include "runtime/gpu_plan.hpp"
#include "runtime/race.hpp"
#include "runtime/timing.hpp"
#include "runtime/tuned_plans.hpp"
#include "support/fail.hpp"
#include "support/integers.hpp"
#include "warploom/tuning.hpp"

namespace warploom {
namespace runtime {
namespace {

/// The planner is never so wrong that a plan with this many times the best estimate wins.
constexpr double hopeless_estimate = 2.5;
/// Long enough to hide a graph's start, and short enough that all plans meet the same clocks.
constexpr double replay_seconds = 1.5e-3;
constexpr int64_t most_launches = 512;

std::vector<kernels::Plan> plans_worth_timing(const Problem& problem, const Device& device,
                                              const PlanLimits& limits) {
  std::vector<kernels::Plan> plans = kernels::rank_plans(problem, device, limits);
  const double cut = plans.front().estimated_seconds * hopeless_estimate;
  std::erase_if(plans, [cut](const kernels::Plan& plan) {
    return plan.launches.empty() || plan.estimated_seconds > cut;
  });
  return plans;
}

std::function<void(const Operands&, Stream)> launcher(const GpuPlan& plan) {
  return [&plan](const Operands& operands, Stream stream) { plan.launch(operands, stream); };
}

void verify_all(const Trial& exact, const Gpu& gpu, const std::vector<GpuPlan>& plans) {
  std::vector<Contender> contenders;
  contenders.reserve(plans.size());
  for (const GpuPlan& plan : plans) {
    contenders.push_back(
        {"the plan " + plan.plan().choice, &gpu, plan.plan().workspace_bytes, launcher(plan)});
  }
  for (const std::optional<Divergence>& divergence : exact.run_each(contenders)) {
    if (divergence) bug(divergence->message);
  }
}

RaceResult time_all(const Problem& problem, const Trial& normal, const Gpu& gpu,
                    const std::vector<GpuPlan>& plans, const Progress& progress) {
  int64_t workspace_bytes = 0;
  for (const GpuPlan& plan : plans) workspace_bytes = std::max(workspace_bytes, plan.plan().workspace_bytes);
  const RotatingOperands operands(gpu, problem, normal, workspace_bytes);
  const auto wanted = static_cast<int64_t>(replay_seconds / plans.front().plan().estimated_seconds) + 1;
  const int64_t launches = round_up(std::min(wanted, most_launches), operands.copies());

  const GpuStream stream(gpu);
  std::vector<GpuGraph> graphs;
  graphs.reserve(plans.size());
  for (const GpuPlan& plan : plans) graphs.push_back(operands.capture(stream, launches, launcher(plan)));
  // A graph's first replay also uploads it, and these wake the card from its idle clocks.
  for (const GpuGraph& graph : graphs) graph.replay_seconds();
  const auto time = [&](size_t index) {
    return graphs[index].replay_seconds() / static_cast<double>(launches);
  };
  return race(plans.size(), time, progress);
}

}  // namespace
}  // namespace runtime

TuneReport tune(const Problem& problem, const TuneOptions& options) {
  using namespace runtime;
  validate(problem);
  const Gpu& gpu = Gpu::get(options.gpu);
  const std::vector<kernels::Plan> plans = plans_worth_timing(problem, gpu.device(), options.limits);
  if (plans.empty()) return {};
  const auto report_progress = [&options](double share) {
    if (options.progress) options.progress(share);
  };

  // The data is drawn while the kernels assemble.
  const auto draw = [&](TestData data) {
    return std::async(std::launch::async, [&problem, &gpu, data] { return Trial(problem, &gpu, data, 0); });
  };
  std::future<Trial> exact = draw(TestData::exact);
  std::future<Trial> normal = draw(TestData::normal);
  report_progress(0);
  const std::vector<GpuPlan> loaded = GpuPlan::load_all(gpu, plans);
  report_progress(0.4);
  verify_all(exact.get(), gpu, loaded);
  report_progress(0.7);
  const RaceResult result =
      time_all(problem, normal.get(), gpu, loaded, [&](double share) { report_progress(0.7 + 0.3 * share); });

  TuneReport report{.winner = result.winner};
  for (size_t index = 0; index < plans.size(); ++index) {
    report.plans.push_back({plans[index].choice, plans[index].estimated_seconds, result.seconds[index]});
  }
  report.stored = remember_choice(problem, gpu.device(), options.limits, plans[result.winner].choice);
  return report;
}

}  // namespace warploom

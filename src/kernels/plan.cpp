#include "kernels/plan.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/planner/candidates.hpp"
#include "support/fail.hpp"

namespace warploom::kernels {
namespace {

void require_path(const Problem& problem, const Device& device) {
  const auto is_16_bit = [](Element element) { return element == Element::bf16 || element == Element::f16; };
  if (problem.a.element != problem.b.element || !is_16_bit(problem.a.element)) {
    fail<LimitError>("no kernel multiplies {} by {}; a and b must be both bf16 or both f16",
                     name(problem.a.element), name(problem.b.element));
  }
  if (!is_16_bit(problem.d.element) && problem.d.element != Element::f32) {
    fail<LimitError>("no kernel writes {}; the output must be bf16, f16 or f32", name(problem.d.element));
  }
  if (!provides(device.arch, sm_80)) {
    fail<LimitError>("the kernels need sm_80 or later, and {} is {}", device.name, name(device.arch));
  }
}

std::vector<Candidate> candidates_of(const Problem& problem, const Job& job, const Device& device,
                                     const PlanLimits& limits, double slack) {
  require_path(problem, device);
  std::vector<Candidate> candidates = enumerate_candidates(job, device, limits, slack);
  if (candidates.empty())
    fail<LimitError>("{} outputs of {} x {} have more than 2^31 tiles", problem.batch, problem.m, problem.n);
  return candidates;
}

/// The best `count` plans that keep to the limits, in order; and with `portable`, the mma.sync kernel's too.
std::vector<Plan> shortlist(const Problem& problem, const Device& device, const PlanLimits& limits,
                            size_t count, bool portable) {
  const Job job = Job::from(problem);
  const std::vector<Candidate> candidates = candidates_of(problem, job, device, limits, count == 1 ? 1.1 : 2);
  std::vector<std::pair<double, size_t>> order;
  for (size_t index = 0; index < candidates.size(); ++index)
    order.emplace_back(candidates[index].cost.total, index);
  std::ranges::sort(order);

  std::vector<Plan> plans;
  int64_t least_workspace = INT64_MAX;
  for (const auto& [seconds, index] : order) {
    if (plans.size() >= count && !(portable && candidates[index].route.family == MmaFamily::warp)) continue;
    Plan plan = make_plan(job, device, candidates[index]);
    least_workspace = std::min(least_workspace, plan.workspace_bytes);
    if (plan.workspace_bytes <= limits.workspace_bytes) plans.push_back(std::move(plan));
  }
  if (plans.empty()) {
    fail<LimitError>("the epilogue's reductions need {} bytes of workspace, and the cap is {}",
                     least_workspace, limits.workspace_bytes);
  }
  return plans;
}

}  // namespace

std::vector<Plan> rank_plans(const Problem& problem, const Device& device, const PlanLimits& limits) {
  constexpr size_t worth_timing = 12;
  return shortlist(problem, device, limits, worth_timing, true);
}

Plan best_plan(const Problem& problem, const Device& device, const PlanLimits& limits) {
  return std::move(shortlist(problem, device, limits, 1, false)[0]);
}

std::optional<Plan> find_plan(const Problem& problem, const Device& device, const PlanLimits& limits,
                              std::string_view choice) {
  const Job job = Job::from(problem);
  for (const Candidate& candidate : candidates_of(problem, job, device, limits, INFINITY)) {
    if (choice_of(candidate) != choice) continue;
    Plan plan = make_plan(job, device, candidate);
    if (plan.workspace_bytes <= limits.workspace_bytes) return plan;
  }
  return std::nullopt;
}

std::string explain_choice(const Problem& problem, const Device& device, const PlanLimits& limits) {
  std::string text = "rivals\n";
  for (const Plan& plan : shortlist(problem, device, limits, 4, true))
    text += fmt::format("  {:9.1f} us  {}\n", plan.estimated_seconds * 1e6, plan.choice);
  return text;
}

}  // namespace warploom::kernels

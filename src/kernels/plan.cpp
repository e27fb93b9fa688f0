#include "kernels/plan.hpp"

#include <algorithm>
#include <functional>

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
                                     const PlanLimits& limits, Search search) {
  require_path(problem, device);
  std::vector<Candidate> candidates = enumerate_candidates(job, device, limits, search);
  if (candidates.empty())
    fail<LimitError>("{} outputs of {} x {} have more than 2^31 tiles", problem.batch, problem.m, problem.n);
  return candidates;
}

/// Candidates, the untuned choice first and the rest by their estimates.
class Ranking {
 public:
  Ranking(const Problem& problem, const Device& device, const PlanLimits& limits, Search search)
      : job_(Job::from(problem)),
        device_(device),
        limits_(limits),
        candidates_(candidates_of(problem, job_, device, limits, search)) {}

  /// The lowest score whose workspace is within the cap.
  std::pair<const Candidate*, Plan> choose() const {
    int64_t least_workspace = INT64_MAX;
    for (const Candidate* candidate : sorted(&Candidate::score)) {
      Plan plan = make_plan(job_, device_, *candidate);
      if (plan.workspace_bytes <= limits_.workspace_bytes) return {candidate, std::move(plan)};
      least_workspace = std::min(least_workspace, plan.workspace_bytes);
    }
    fail<LimitError>("the epilogue's reductions need {} bytes of workspace, and the cap is {}",
                     least_workspace, limits_.workspace_bytes);
  }

  /// The choice and its rivals, `count` in all; and then the mma.sync kernel's plans, which need no repack.
  std::vector<Plan> shortlist(size_t count) const {
    auto [choice, first] = choose();
    std::vector<const Candidate*> listed{choice};
    std::vector<Plan> plans{std::move(first)};
    for (const Candidate* candidate : sorted([](const Candidate& each) { return each.cost.total; })) {
      if (plans.size() >= count && candidate->route.family != MmaFamily::warp) continue;
      if (std::ranges::any_of(listed, [&](const Candidate* other) { return are_alike(*candidate, *other); }))
        continue;
      Plan plan = make_plan(job_, device_, *candidate);
      if (plan.workspace_bytes > limits_.workspace_bytes) continue;
      listed.push_back(candidate);
      plans.push_back(std::move(plan));
    }
    return plans;
  }

 private:
  /// Such candidates time so nearly the same that a place on the list is better spent on another.
  static bool are_alike(const Candidate& x, const Candidate& y) {
    return x.config.tile == y.config.tile && x.config.cluster == y.config.cluster &&
           x.config.teams() == y.config.teams() && x.config.resident_blocks == y.config.resident_blocks &&
           x.route == y.route;
  }

  std::vector<const Candidate*> sorted(const std::function<double(const Candidate&)>& score) const {
    std::vector<std::pair<double, const Candidate*>> scored;
    scored.reserve(candidates_.size());
    for (const Candidate& candidate : candidates_) scored.emplace_back(score(candidate), &candidate);
    std::ranges::sort(scored);
    std::vector<const Candidate*> order(scored.size());
    std::ranges::transform(scored, order.begin(), [](const auto& entry) { return entry.second; });
    return order;
  }

  Job job_;
  const Device& device_;
  const PlanLimits& limits_;
  std::vector<Candidate> candidates_;
};

}  // namespace

std::vector<Plan> rank_plans(const Problem& problem, const Device& device, const PlanLimits& limits) {
  constexpr size_t worth_timing = 12;
  return Ranking(problem, device, limits, Search::near_the_best).shortlist(worth_timing);
}

Plan best_plan(const Problem& problem, const Device& device, const PlanLimits& limits) {
  return Ranking(problem, device, limits, Search::lowest_score).choose().second;
}

std::optional<Plan> find_plan(const Problem& problem, const Device& device, const PlanLimits& limits,
                              std::string_view choice) {
  const Job job = Job::from(problem);
  for (const Candidate& candidate : candidates_of(problem, job, device, limits, Search::everything)) {
    if (choice_of(candidate) != choice) continue;
    Plan plan = make_plan(job, device, candidate);
    if (plan.workspace_bytes <= limits.workspace_bytes) return plan;
  }
  return std::nullopt;
}

std::string explain_choice(const Problem& problem, const Device& device, const PlanLimits& limits) {
  const Ranking ranking(problem, device, limits, Search::near_the_best);
  const Cost cost = ranking.choose().first->cost;
  if (cost.total == 0) return "";
  std::string text = fmt::format(
      "limits      multiprocessors {:.1f} us, L2 {:.1f}, memory {:.1f}; then {:.1f} of overhead and {:.1f} "
      "in other passes\n",
      cost.multiprocessors * 1e6, cost.l2 * 1e6, cost.memory * 1e6, cost.overhead * 1e6, cost.passes * 1e6);
  text += "estimates   the choice first; a kernel outside the usual few must gain clearly\n";
  for (const Plan& plan : ranking.shortlist(4))
    text += fmt::format("  {:9.1f} us  {}\n", plan.estimated_seconds * 1e6, plan.choice);
  return text;
}

}  // namespace warploom::kernels

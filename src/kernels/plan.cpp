#include "kernels/plan.hpp"

#include <algorithm>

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

/// The best `count` candidates in order, and then those of the portable kernel, which needs no workspace.
std::vector<Candidate> shortlist(const Problem& problem, const Device& device, const PlanLimits&,
                                 size_t count) {
  std::vector<Candidate> all = enumerate_candidates(problem, device);
  if (all.empty()) fail<LimitError>("an output of {} x {} has more than 2^31 tiles", problem.m, problem.n);
  const auto rest = all.begin() + static_cast<ptrdiff_t>(std::min(count, all.size()));
  std::ranges::partial_sort(all, rest, {}, &Candidate::seconds);
  all.erase(
      std::remove_if(rest, all.end(), [](const Candidate& c) { return c.config.family != MmaFamily::warp; }),
      all.end());
  std::ranges::stable_sort(all, {}, &Candidate::seconds);
  return all;
}

std::string describe(const MatrixConfig& matrix, std::string_view rows, std::string_view columns) {
  constexpr std::array transfers{"TMA", "cp.async", "threads"};
  return fmt::format("{}, {}-major, by {}", name(matrix.element), matrix.column_major ? rows : columns,
                     transfers.at(static_cast<size_t>(matrix.transfer)));
}

std::string describe(const MatmulConfig& c) {
  const bool is_warp = c.family == MmaFamily::warp;
  std::string text = fmt::format("  tile      {} x {} x {} on {} {} of {}, {} stages\n", c.tile.m, c.tile.n,
                                 c.tile.k, c.groups.count(), is_warp ? "warps" : "warpgroups",
                                 is_warp ? "mma.sync" : "wgmma", c.stages);
  if (c.cluster.m * c.cluster.n > 1)
    text += fmt::format("  cluster   {} x {} tiles share their loads\n", c.cluster.m, c.cluster.n);
  if (c.cluster.k > 1) text += fmt::format("  split     K over {} blocks of a cluster\n", c.cluster.k);
  return text + fmt::format("  operands  {}; {}\n  output    {}{}\n", describe(c.a, "M", "K"),
                            describe(c.b, "N", "K"), describe(c.d, "M", "N"),
                            c.defers_store ? ", during the next tile" : "");
}

std::string describe(const RepackConfig& config) {
  return fmt::format("  copies    {} into aligned lines in the workspace\n",
                     config.matrices > 1 ? "both operands" : "one operand");
}

}  // namespace

std::vector<Plan> rank_plans(const Problem& problem, const Device& device, const PlanLimits& limits) {
  require_path(problem, device);
  if (problem.m == 0 || problem.n == 0) return {Plan{}};
  constexpr size_t worth_timing = 12;
  std::vector<Plan> plans;
  for (const Candidate& candidate : shortlist(problem, device, limits, worth_timing))
    plans.push_back(make_plan(problem, candidate));
  return plans;
}

Plan best_plan(const Problem& problem, const Device& device, const PlanLimits& limits) {
  require_path(problem, device);
  return problem.m == 0 || problem.n == 0 ? Plan{}
                                          : make_plan(problem, shortlist(problem, device, limits, 1)[0]);
}

std::string describe(const Plan& plan) {
  if (plan.launches.empty()) return "no launch: the output is empty\n";
  std::string text;
  for (const Launch& launch : plan.launches) {
    text += fmt::format("kernel      {}\n", name(launch.kernel));
    text += std::visit([](const auto& kind) { return describe(kind); }, launch.kernel.kind);
    text += fmt::format("  grid      {} blocks of {} threads, {} bytes of shared memory each\n",
                        launch.shape.grid.count(), launch.shape.block.count(), launch.shape.shared_bytes);
  }
  return text + fmt::format("workspace   {} bytes\nestimate    {:.1f} us\n", plan.workspace_bytes,
                            plan.estimated_seconds * 1e6);
}

}  // namespace warploom::kernels

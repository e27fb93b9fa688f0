// The planner's choices are tested with the runtime. These tests reach the parts that it seldom picks at
// sizes which the emulator can afford.

#include <gtest/gtest.h>

#include <map>

#include "../runtime/random_problem.hpp"
#include "kernels/planner/candidates.hpp"
#include "private_cache.hpp"
#include "runtime/trial.hpp"

namespace warploom::kernels {
namespace {

/// Which of the skeleton's parts a candidate uses.
std::string parts_of(const Candidate& candidate) {
  const MatmulConfig& c = candidate.config;
  return fmt::format("swapped {}, folded {}, cluster {}x{}, split {}, cover {}, staged {}",
                     candidate.route.swapped, candidate.route.parts > 1, c.cluster.m, c.cluster.n,
                     c.cluster.k > 1, static_cast<int>(c.cover), c.stages_inputs);
}

/// Runs a random candidate of each combination of parts, and gives how many there were.
size_t expect_each_combination_to_match(const Problem& problem, int multiprocessors) {
  use_private_cache();
  const runtime::Gpu* gpu = has_gpu() ? &runtime::Gpu::get() : nullptr;
  Device device = device_named("h100-sxm");
  if (gpu != nullptr && gpu->device().arch != device.arch) gpu = nullptr;
  device.multiprocessors = multiprocessors;

  const Job job = Job::from(problem);
  std::map<std::string, std::vector<Candidate>> combinations;
  for (const Candidate& candidate : enumerate_candidates(job, device, {}, Search::everything))
    combinations[parts_of(candidate)].push_back(candidate);
  std::mt19937 random(multiprocessors);
  for (const auto& [parts, candidates] : combinations) {
    for (int round = 0; round < test_scale(); ++round) {
      const Plan plan = make_plan(job, device, candidates[random() % candidates.size()]);
      const OracleReport report =
          runtime::run_oracle(problem, plan, device.arch, gpu, {.data = TestData::exact});
      EXPECT_EQ(report.verdict, gpu != nullptr ? Verdict::match : Verdict::match_on_host_only)
          << describe(plan) << report.divergence.value_or(Divergence{}).message;
    }
  }
  return combinations.size();
}

TEST(Skeleton, PersistentBlocksTakeSeveralTiles) {
  EXPECT_GE(expect_each_combination_to_match(dense_problem(392, 424, 200), 2), 18U);
}

TEST(Skeleton, ATileOfOneStepWritesAllOfTheTileBefore) {
  EXPECT_GE(expect_each_combination_to_match(dense_problem(329, 411, 40), 2), 18U);
}

TEST(Skeleton, KIsSplitInClustersAndThroughTheWorkspace) {
  EXPECT_GE(expect_each_combination_to_match(dense_problem(70, 90, 1100, Element::f16), 132), 24U);
}

TEST(Skeleton, InputsComeThroughTheRingOrStraightFromMemory) {
  Problem problem = dense_problem(328, 400, 136);
  problem.epilogue = Epilogue("max(acc + bias, 0) + skip");
  problem.inputs = {{"bias", Element::bf16, {problem.n}}, {"skip", Element::bf16, {problem.m, problem.n}}};
  EXPECT_GE(expect_each_combination_to_match(problem, 2), 12U);
  // An f32 matrix is never staged, so here a second team is a candidate too.
  problem.inputs[1].element = Element::f32;
  EXPECT_GE(expect_each_combination_to_match(problem, 2), 18U);
}

}  // namespace
}  // namespace warploom::kernels

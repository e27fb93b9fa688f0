#include <gmock/gmock.h>

#include <set>

#include "../runtime/random_problem.hpp"
#include "expect_error.hpp"
#include "kernels/plan.hpp"
#include "kernels/planner/tuning.hpp"
#include "target/devices.hpp"

namespace warploom::kernels {
namespace {

const Device h100 = device_named("h100-sxm");

const MatmulConfig& matmul_of(const Plan& plan) {
  const auto is_matmul = [](const Launch& launch) {
    return std::holds_alternative<MatmulConfig>(launch.kernel.kind);
  };
  return std::get<MatmulConfig>(std::ranges::find_if(plan.launches, is_matmul)->kernel.kind);
}

TEST(Planner, PutsEveryAlignedLayoutOnWgmmaInOneLaunch) {
  for (int orders = 0; orders < 8; ++orders) {
    const auto format = [&](int bit) {
      return (orders >> bit & 1) != 0 ? row_major(Element::bf16, 4096) : column_major(Element::bf16, 4096);
    };
    const Plan plan = best_plan({4096, 4096, 4096, format(0), format(1), format(2)}, h100);
    ASSERT_EQ(plan.launches.size(), 1U);
    EXPECT_EQ(matmul_of(plan).family, MmaFamily::warpgroup);
    EXPECT_EQ(plan.workspace_bytes, 0);
  }
}

TEST(Planner, RepacksMisalignedOperandsUnlessTheWorkspaceIsCapped) {
  const Problem problem = dense_problem(4097, 4097, 4097);
  const Plan plan = best_plan(problem, h100);
  EXPECT_TRUE(std::holds_alternative<RepackConfig>(plan.launches[0].kernel.kind));
  EXPECT_EQ(matmul_of(best_plan(problem, h100, {.workspace_bytes = plan.workspace_bytes - 1})).family,
            MmaFamily::warp);
}

TEST(Planner, SplitsALongKUnlessRowsMustNotDependOnM) {
  const Problem problem = dense_problem(128, 128, 131072);
  EXPECT_TRUE(std::holds_alternative<FoldConfig>(best_plan(problem, h100).launches.back().kernel.kind));
  for (const Plan& plan : rank_plans(problem, h100, {.batch_invariant = true})) {
    EXPECT_EQ(plan.launches.size(), 1U);
    EXPECT_EQ(matmul_of(plan).cluster.k, 1);
  }
}

TEST(Planner, RanksItsChoiceFirstAndFindsEachPlanByName) {
  RandomProblems random(1);
  for (int round = 0; round < 30; ++round) {
    const Problem problem = random.next(6000, round % 2 == 0 ? nullptr : sample_epilogues[round / 2]);
    const std::vector<Plan> plans = rank_plans(problem, h100);
    EXPECT_EQ(describe(plans[0]), describe(best_plan(problem, h100)));
    for (const Plan& plan : {plans.front(), plans[plans.size() / 2], plans.back()}) {
      EXPECT_EQ(describe(find_plan(problem, h100, {}, plan.choice).value()), describe(plan));
    }
  }
  EXPECT_FALSE(find_plan(dense_problem(8, 8, 8), h100, {}, "wgmma ab tile=1x1x1"));
}

TEST(Planner, ServesALlamaLayerWithFewKernels) {
  std::set<std::string> kernels;
  for (const auto& [n, k] : {std::pair{6144, 4096}, {4096, 4096}, {28672, 4096}, {4096, 14336}}) {
    for (int m = 1; m <= 8192; m += m < 32 ? 1 : m < 1024 ? 7 : 31) {
      for (const Launch& launch : best_plan(dense_problem(m, n, k), h100).launches)
        kernels.insert(name(launch.kernel));
    }
  }
  EXPECT_LE(kernels.size(), 30U);
}

TEST(Planner, KeepsWithinEveryListedDevice) {
  for (const Device& device : listed_devices()) {
    if (!provides(device.arch, sm_80)) continue;
    for (const Plan& plan : rank_plans(dense_problem(1000, 3000, 2048), device)) {
      for (const Launch& launch : plan.launches) {
        EXPECT_TRUE(provides(device.arch, launch.kernel.arch)) << device.name;
        EXPECT_LE(launch.shape.shared_bytes, static_cast<uint32_t>(device.shared_bytes_per_block))
            << device.name;
      }
    }
  }
}

TEST(Planner, KnowsHowManyClustersAnH100Holds) {
  // What cuOccupancyMaxActiveClusters gives there, for clusters of 1 to 8 blocks.
  std::vector<int64_t> clusters;
  for (int size = 1; size <= 8; ++size) clusters.push_back(resident_clusters({.cluster = {.k = size}}, h100));
  EXPECT_THAT(clusters, testing::ElementsAre(132, 66, 39, 30, 22, 17, 15, 15));
}

TEST(Planner, SaysWhatHasNoKernel) {
  Problem mixed = dense_problem(8, 8, 8);
  mixed.b.element = Element::f16;
  EXPECT_EQ(error_of<LimitError>([&] { best_plan(mixed, h100); }),
            "no kernel multiplies bf16 by f16; a and b must be both bf16 or both f16");
  EXPECT_EQ(error_of<LimitError>([] { best_plan(dense_problem(8, 8, 8), device_named("t4")); }),
            "the kernels need sm_80 or later, and t4 is sm_75");
}

}  // namespace
}  // namespace warploom::kernels

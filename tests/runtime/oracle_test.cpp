// Each test has the same body with and without a GPU. With one, the GPU's bits have to be the emulator's too.

#include "warploom/oracle.hpp"

#include <gtest/gtest.h>

#include "expect_error.hpp"
#include "private_cache.hpp"
#include "random_problem.hpp"
#include "runtime/generated_ptx.hpp"
#include "runtime/gpu_plan.hpp"
#include "runtime/trial.hpp"

namespace warploom::runtime {
namespace {

using kernels::MatmulConfig;
using kernels::Plan;

class Oracle : public testing::Test {
 protected:
  Oracle() { use_private_cache(); }

  void add(const Problem& problem, const Plan& plan) {
    problems.push_back(problem);
    plans.push_back(plan);
  }

  void add_any_plan(const Problem& problem, RandomProblems& random) {
    // With few multiprocessors, small problems give a persistent block several tiles, as large ones do.
    Device planned = device;
    if (random.below(2) == 0) planned.multiprocessors = 4;
    const std::vector<Plan> ranked = kernels::rank_plans(problem, planned);
    add(problem, ranked[random.below(2) == 0 ? 0 : random.below(std::ssize(ranked))]);
  }

  /// Exact data shows a missing or misplaced term, and normal data a wrong rounding, so the cases take turns.
  void expect_all_to_match(const std::string& in_place = "") const {
    if (gpu != nullptr) GpuPlan::load_all(*gpu, plans);
    for (size_t i = 0; i < plans.size(); ++i) {
      SCOPED_TRACE(fmt::format("case {}: {}\n{}", i, to_string(problems[i]), describe(plans[i])));
      const TestData data = i % 3 == 2 ? TestData::normal : TestData::exact;
      const OracleReport report = run_oracle(problems[i], plans[i], device.arch, gpu,
                                             {.data = data, .seed = i, .in_place = in_place});
      EXPECT_EQ(report.verdict, agreement) << report.divergence.value_or(Divergence{}).message;
      for (const kernels::Launch& launch : plans[i].launches) expect_meant_instructions(launch.kernel);
    }
  }

  static void expect_meant_instructions(const kernels::KernelConfig& kernel) {
    if (!std::holds_alternative<MatmulConfig>(kernel.kind)) return;
    const auto& config = std::get<MatmulConfig>(kernel.kind);
    const std::string ptx = generated_ptx(kernel);
    const auto has = [&ptx](const std::string& text) { return ptx.find(text) != std::string::npos; };
    const std::string types = fmt::format(".f32.{}.{}", name(config.a.element), name(config.b.element));
    EXPECT_EQ(has(fmt::format("wgmma.mma_async.sync.aligned.m64n{}k16{}", config.band_columns(), types)),
              config.family == MmaFamily::warpgroup);
    EXPECT_EQ(has("mma.sync.aligned.m16n8k16.row.col" + types), config.family == MmaFamily::warp);
    if (config.a.transfer == kernels::Transfer::tma) {
      EXPECT_TRUE(has("cp.async.bulk.tensor"));
    }
  }

  const Gpu* gpu = has_gpu() ? &Gpu::get() : nullptr;
  Device device = gpu != nullptr ? gpu->device() : device_named("h100-sxm");
  Verdict agreement = gpu != nullptr ? Verdict::match : Verdict::match_on_host_only;
  std::vector<Problem> problems;
  std::vector<Plan> plans;
};

TEST_F(Oracle, RandomProblemsMatchOnRandomPlans) {
  RandomProblems random(1);
  for (int i = 0; i < 150 * test_scale(); ++i) add_any_plan(random.next(320), random);
  expect_all_to_match();
}

TEST_F(Oracle, RandomEpiloguesMatchOnRandomPlans) {
  RandomProblems random(2);
  for (int round = 0; round < 6 * test_scale(); ++round) {
    for (const char* epilogue : sample_epilogues) add_any_plan(random.next(320, epilogue), random);
  }
  expect_all_to_match();
}

TEST_F(Oracle, AResidualIsAddedInPlace) {
  for (Problem problem : {dense_problem(200, 264, 136), dense_problem(5, 131, 1544)}) {
    problem.epilogue = Epilogue("gelu(acc) + skip");
    problem.inputs = {{"skip", Element::bf16, {problem.m, problem.n}}};
    for (const Plan& plan : kernels::rank_plans(problem, device)) add(problem, plan);
  }
  expect_all_to_match("skip");
}

TEST_F(Oracle, PlansKeepToTheirLimits) {
  RandomProblems random(3);
  for (int i = 0; i < 20 * test_scale(); ++i) {
    Problem problem = random.next(320);
    problem.m = std::min<int64_t>(problem.m, 40);
    add(problem, kernels::best_plan(problem, device, {.workspace_bytes = 0, .batch_invariant = i % 2 == 0}));
    EXPECT_EQ(plans.back().workspace_bytes, 0);
  }
  expect_all_to_match();
}

TEST_F(Oracle, EveryRankedPlanMatches) {
  for (const Problem& problem : {dense_problem(264, 392, 200), dense_problem(7, 200, 1544, Element::f16),
                                 dense_problem(131, 67, 259)}) {
    for (const Plan& plan : kernels::rank_plans(problem, device)) add(problem, plan);
  }
  expect_all_to_match();
}

TEST_F(Oracle, TheTilesOfLargeProblemsMatch) {
  // Its own planner would cut so small a problem into narrow tiles.
  Device small = device;
  small.multiprocessors = 2;
  const Problem problem = dense_problem(520, 776, 328);
  for (const Plan& plan : kernels::rank_plans(problem, small)) add(problem, plan);
  expect_all_to_match();
}

TEST_F(Oracle, AnyEmptyDimensionMatches) {
  for (const Problem& problem : {dense_problem(0, 8, 8), dense_problem(8, 0, 8), dense_problem(72, 136, 0)}) {
    for (const Plan& plan : kernels::rank_plans(problem, device)) add(problem, plan);
  }
  expect_all_to_match();
}

TEST_F(Oracle, ThePublicCallPlansForAnyDevice) {
  EXPECT_EQ(run_oracle(dense_problem(100, 90, 80)).verdict, agreement);
  for (const char* other : {"a100", "rtx-4090", "b200"}) {
    const OracleReport report =
        run_oracle(dense_problem(100, 90, 80), {.device = device_named(other), .data = TestData::exact});
    EXPECT_NE(report.verdict, Verdict::divergence)
        << other << ": " << report.divergence.value_or(Divergence{}).message;
  }
  EXPECT_TRUE(error_of([] {
                run_oracle(dense_problem(8, 8, 8), {.plan_rank = 999});
              }).ends_with(", so there is no plan 999"));
}

TEST_F(Oracle, ADroppedStepOfALongKIsADivergence) {
  for (const Element element : {Element::bf16, Element::f16}) {
    const Problem problem = dense_problem(8, 32, 16384, element);
    Problem shortened = problem;
    shortened.k -= 16;
    const auto run = [&](const Problem& planned) {
      return run_oracle(problem, kernels::best_plan(planned, device), device.arch, gpu,
                        {.data = TestData::exact});
    };
    EXPECT_EQ(run(problem).verdict, agreement);
    const OracleReport report = run(shortened);
    ASSERT_EQ(report.verdict, Verdict::divergence);
    EXPECT_EQ(report.divergence->output, "d") << report.divergence->message;
    EXPECT_NE(report.divergence->found, report.divergence->expected);
  }
}

TEST_F(Oracle, AWriteOutsideTheOutputIsADivergence) {
  Problem problem = dense_problem(16, 24, 16);
  problem.d.row_stride = 32;
  Problem wider = problem;
  wider.m = 8;
  wider.d.row_stride = 40;
  const OracleReport report =
      run_oracle(problem, kernels::best_plan(wider, device), device.arch, gpu, {.data = TestData::exact});
  ASSERT_EQ(report.verdict, Verdict::divergence);
  EXPECT_EQ(report.divergence->message,
            "the emulator wrote outside the output d, 112 bytes from its address");
}

}  // namespace
}  // namespace warploom::runtime

// What holds for every kernel that the planner can choose. WARPLOOM_TEST_SCALE widens the sample.

#include <gtest/gtest.h>

#include <algorithm>

#include "kernels/plan.hpp"
#include "private_cache.hpp"
#include "random_problem.hpp"
#include "runtime/assembler.hpp"
#include "runtime/generated_ptx.hpp"
#include "support/parallel.hpp"
#include "target/arch.hpp"
#include "warploom/check.hpp"
#include "warploom/matmul.hpp"

namespace warploom::runtime {
namespace {

using kernels::KernelConfig;

/// The first choices for the usual kinds of shape, then any ranked plan of random problems, up to `count`
/// kernels.
std::vector<KernelConfig> planned_kernels(size_t count) {
  std::vector<KernelConfig> configs;
  const auto add = [&configs](const kernels::Plan& plan) {
    for (const kernels::Launch& launch : plan.launches) {
      if (std::ranges::find(configs, launch.kernel) == configs.end()) configs.push_back(launch.kernel);
    }
  };
  const Device h100 = device_named("h100-sxm");
  for (const int64_t m : {1, 16, 128, 2048, 4097, 8192})
    add(kernels::best_plan(dense_problem(m, 4096, 4096), h100));
  add(kernels::best_plan(dense_problem(4097, 4097, 4097), h100));
  RandomProblems random(2);
  for (size_t attempt = 0; configs.size() < count && attempt < 4 * count; ++attempt) {
    const Device device = random.below(8) == 0 ? device_named("a100") : h100;
    const char* epilogue = attempt % 2 == 0 ? nullptr : random.any_epilogue();
    const auto plans = kernels::rank_plans(random.next(int64_t{256} << random.below(7), epilogue), device);
    add(plans[random.below(std::ssize(plans))]);
  }
  return configs;
}

TEST(PlannedKernels, AssembleWithNoSpillAndNoPerformanceMessage) {
  if (!has_assembler()) GTEST_SKIP() << "there is no driver, and no ptxas on the PATH";
  const std::vector<KernelConfig> configs = planned_kernels(40 * test_scale());
  parallel_for(std::ssize(configs), [&](int64_t i) {
    const Cubin cubin = assemble(generated_ptx(configs[i]), configs[i].arch);
    EXPECT_NE(cubin.log.find("spill stores"), std::string::npos) << "the log should tell of spills:\n"
                                                                 << cubin.log;
    EXPECT_EQ(performance_warnings(cubin.log), std::vector<std::string>()) << name(configs[i]);
  });
}

TEST(PlannedKernels, AreCleanUnderTheStrictCheckerAndMultiplyTheirTile) {
  for (const KernelConfig& config : planned_kernels(300 * test_scale())) {
    CheckOptions options{.file = name(config), .strict = true};
    if (const auto* matmul = std::get_if<kernels::MatmulConfig>(&config.kind)) {
      const auto [m, n, k] = matmul->group_tile();
      options.expect_tile = {m, n, k};
    }
    EXPECT_EQ(check(generated_ptx(config), options).diagnostics, std::vector<Diagnostic>());
  }
}

TEST(PlannedKernels, HaveRoomForTheParametersOfTheLargestEpilogue) {
  Problem problem = dense_problem(200, 4096, 4096);
  problem.epilogue =
      Epilogue("out p = acc + x0 + x1; out q = acc * x2 + x3; out r = acc + x4 + x5; acc + x6 * x7");
  for (const std::string& input : problem.epilogue.operand_names())
    problem.inputs.push_back({.name = input, .element = Element::bf16, .shape = {problem.m, problem.n}});
  for (const char* output : {"p", "q", "r"})
    problem.outputs.push_back({.name = output, .element = Element::bf16, .shape = {problem.m, problem.n}});
  for (const kernels::Plan& plan : kernels::rank_plans(problem, device_named("h100-sxm"))) {
    for (const kernels::Launch& launch : plan.launches)
      EXPECT_NO_THROW(check_generated(generated_ptx(launch.kernel))) << plan.choice;
  }
}

TEST(PlannedKernels, OfOnePlanAssembleAsOneModule) {
  if (!has_assembler()) GTEST_SKIP() << "there is no driver, and no ptxas on the PATH";
  use_private_cache();
  const Problem problem = dense_problem(1001, 1001, 1001);
  const kernels::Plan plan = kernels::best_plan(problem, device_named("h100-sxm"));
  ASSERT_GT(plan.launches.size(), 1U);
  const std::string cubin = emit(problem, device_named("h100-sxm"), Stage::cubin);
  for (const kernels::Launch& launch : plan.launches) {
    EXPECT_NE(cubin.find(".text." + name(launch.kernel)), std::string::npos);
  }
}

TEST(Assembler, ShowsSpillsAndIgnoredInstructions) {
  EXPECT_EQ(performance_warnings(
                "Used 3 registers\n    0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads\n"
                "8 bytes stack frame, 10 bytes spill stores, 0 bytes spill loads")
                .size(),
            1U);
  if (!has_assembler()) GTEST_SKIP() << "there is no driver, and no ptxas on the PATH";
  // With no bound on its threads, a kernel's registers at entry are unknown.
  const std::string unbounded =
      ".version 8.0\n.target sm_90a\n.address_size 64\n.entry k() { setmaxnreg.inc.sync.aligned.u32 232; "
      "ret; }\n";
  EXPECT_EQ(performance_warnings(assemble(unbounded, sm_90a).log).size(), 1U);
  EXPECT_THROW(assemble("no PTX", sm_90a), EnvironmentError);
}

}  // namespace
}  // namespace warploom::runtime

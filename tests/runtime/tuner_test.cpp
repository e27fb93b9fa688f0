#include <gmock/gmock.h>

#include "private_cache.hpp"
#include "runtime/disk_cache.hpp"
#include "runtime/tuned_plans.hpp"
#include "warploom/oracle.hpp"
#include "warploom/tuning.hpp"

namespace warploom::runtime {
namespace {

using enum Element;

Problem linear(int64_t m, int64_t n, int64_t k) {
  return {m, n, k, row_major(bf16, k), column_major(bf16, k), row_major(bf16, n)};
}

class Tuning : public testing::Test {
 protected:
  ~Tuning() override { clear_cache(); }

  const TemporaryFolder& cache = use_private_cache();
  const Device h100 = device_named("h100-sxm");
  const Problem problem = linear(512, 1024, 2048);
  const std::vector<kernels::Plan> plans = kernels::rank_plans(problem, h100);
};

TEST_F(Tuning, AChoiceHoldsForItsProblemAndItsModelOfGpu) {
  EXPECT_TRUE(remember_choice(problem, h100, {}, plans[3].choice));
  EXPECT_EQ(choose_plan(problem, h100).choice, plans[3].choice);
  EXPECT_THAT(emit(problem, h100, Stage::plan), testing::HasSubstr(kernels::describe(plans[3])));

  Device as_the_driver_names_it = h100;
  as_the_driver_names_it.name = "NVIDIA H100 80GB HBM3";
  Problem wider_rows = problem;
  wider_rows.a.row_stride = 4096;
  EXPECT_EQ(choose_plan(wider_rows, as_the_driver_names_it).choice, plans[3].choice);

  Problem misaligned = problem;
  misaligned.a.row_stride = 2049;
  const std::string subject = tuning_subject(problem, h100, {});
  EXPECT_NE(tuning_subject(misaligned, h100, {}), subject);
  EXPECT_NE(tuning_subject(problem, device_named("h200"), {}), subject);
  EXPECT_NE(tuning_subject(problem, h100, {.workspace_bytes = 0}), subject);
  EXPECT_NE(tuning_subject(problem, h100, {.batch_invariant = true}), subject);

  clear_cache();
  EXPECT_EQ(choose_plan(problem, h100).choice, plans[0].choice);
}

TEST_F(Tuning, AnEpilogueCountsByItsStructureAndItsArrays) {
  const auto subject = [this](const char* text, const std::vector<int64_t>& shape) {
    Problem fused = problem;
    fused.epilogue = Epilogue(text);
    fused.inputs = {{fused.epilogue.operand_names()[0], bf16, shape}};
    return tuning_subject(fused, h100, {});
  };
  EXPECT_EQ(subject("2 * acc + bias", {1024}), subject("3*acc+bias", {1, 1, 1024}));
  EXPECT_NE(subject("2 * acc + bias", {1024}), subject("2 * acc + bias", {512, 1024}));
  EXPECT_NE(subject("2 * acc + bias", {1024}), subject("gelu(acc) + bias", {1024}));
}

TEST_F(Tuning, AChoiceThatThePlannerDoesNotOfferIsIgnored) {
  remember_choice(problem, h100, {}, "a plan from another release");
  EXPECT_EQ(choose_plan(problem, h100).choice, plans[0].choice);
}

TEST_F(Tuning, AChoiceThatCannotBeStoredStillHoldsForTheProcess) {
  ::setenv("WARPLOOM_CACHE_DIR", "/dev/null/cache", 1);
  EXPECT_FALSE(remember_choice(problem, h100, {}, plans[3].choice));
  EXPECT_EQ(choose_plan(problem, h100).choice, plans[3].choice);
}

// Users keep these files. A change that fails this test has to read the old form too.
TEST_F(Tuning, TheFirstReleasesFileStillOpens) {
  DiskCache(cache.path()).store_choice("makes the folder", "");
  write_file(cache / "tuned-v1/40fff816cde64ac6b1b6ac1bb5df32aa",
             {"8133a476d557115b4e5042f91c009ff9\n", "sm_90a sms=132 l2=52428800 m=512 n=1024 k=2048 ",
              "a=bf16,row,aligned b=bf16,col,aligned d=bf16,row,aligned\n", "the plan\n"});
  EXPECT_EQ(DiskCache(cache.path()).find_choice(tuning_subject(problem, h100, {})), "the plan");
}

TEST_F(Tuning, TheWinnerOnAGpuIsWhatRunsFromThenOn) {
  if (!has_gpu()) GTEST_SKIP() << "needs a GPU";
  for (const Problem& each : {problem, linear(333, 1001, 515)}) {
    Matmul::on_gpu(each);
    const TuneReport report = tune(each);
    ASSERT_GT(report.plans.size(), 1);
    EXPECT_TRUE(report.stored);
    EXPECT_GE(report.speedup(), 1);
    const Matmul tuned = Matmul::on_gpu(each);
    const auto winner = kernels::find_plan(each, tuned.device(), {}, report.plans[report.winner].choice);
    EXPECT_THAT(tuned.plan(), testing::HasSubstr(kernels::describe(winner.value())));
    EXPECT_FALSE(verify(tuned, TestData::normal));
  }
}

}  // namespace
}  // namespace warploom::runtime

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include "mock_driver.hpp"
#include "runtime/generated_ptx.hpp"
#include "runtime/kernel_loader.hpp"
#include "runtime/tuned_plans.hpp"
#include "support/files.hpp"
#include "target/arch.hpp"
#include "warploom/tuning.hpp"

namespace warploom::runtime {
namespace {

using enum Element;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr uid_t nobody = 65534;

Problem linear(int64_t m) {
  return {m, 512, 256, row_major(f16, 256), column_major(f16, 256), row_major(f16, 512)};
}

class SharedCache : public testing::Test {
 protected:
  SharedCache() {
    ::chmod(folder.path().c_str(), 0755);
    ::setenv("WARPLOOM_CACHE_DIR", root.c_str(), 1);
  }
  ~SharedCache() override {
    forbid_compiling(false);
    ::unsetenv("WARPLOOM_CACHE_MAX_MB");
    mock::state().driver_generation = 'a';
  }

  static PrecompileReport precompile(int64_t most_rows) {
    Precompiler precompiler(device_named("h100-sxm"));
    for (int64_t m = 1; m <= most_rows; ++m) precompiler.add(linear(m));
    return precompiler.finish();
  }

  /// As a new process on the mock's H100 would.
  static void load(const Problem& problem) {
    const Gpu& gpu = Gpu::get(0);
    for (const kernels::Launch& launch : choose_plan(problem, gpu.device()).launches) {
      load_through_cache(gpu, DiskCache::from_environment(), generated_ptx(launch.kernel),
                         name(launch.kernel));
    }
  }

  TemporaryFolder folder;
  std::string root = folder / "made/by/precompile";
};

TEST_F(SharedCache, PrecompilingForANamedDeviceLeavesItsGpuNothingToCompile) {
  forbid_compiling();
  EXPECT_THAT([] { load(linear(7)); },
              ThrowsMessage<EnvironmentError>(HasSubstr("not among the 0 cubins in " + root)));
  const PrecompileReport report = precompile(200);
  EXPECT_EQ(report.problems, 200);
  EXPECT_EQ(report.assembled, report.kernels.size());
  EXPECT_EQ(cache_status().cubins, report.assembled);
  for (const int64_t m : {1, 7, 64, 65, 200}) EXPECT_NO_THROW(load(linear(m))) << m;
  EXPECT_EQ(precompile(200).assembled, 0);

  mock::state().driver_generation = 'b';
  EXPECT_THAT([] { load(linear(7)); },
              ThrowsMessage<EnvironmentError>(HasSubstr("the driver refuses its cached cubin")));
}

TEST_F(SharedCache, AnotherUserHitsWhatWasPrecompiledOrAlreadyThere) {
  if (::geteuid() != 0) GTEST_SKIP() << "needs root, to become another user";
  root = folder / "private";
  ::setenv("WARPLOOM_CACHE_DIR", root.c_str(), 1);
  load(linear(1));
  EXPECT_TRUE(precompile(40).open_to_others);
  forbid_compiling();
  ASSERT_EQ(::seteuid(nobody), 0);
  EXPECT_NO_THROW(load(linear(1)));
  EXPECT_NO_THROW(load(linear(40)));
  EXPECT_THROW(clear_cache(), EnvironmentError);
  ASSERT_EQ(::seteuid(0), 0);

  ASSERT_EQ(::chown((root + "/cubins-v1").c_str(), nobody, nobody), 0);
  EXPECT_THAT(
      [] { load(linear(1)); },
      ThrowsMessage<EnvironmentError>(HasSubstr("belongs to another user, and is not mounted read-only")));
}

TEST_F(SharedCache, AFolderWithOtherThingsInItStaysPrivateAndKeepsThem) {
  load(linear(1));
  for (const char* name : {"/notes", "/cubins-v1/notes"}) write_file(root + name, {"mine"});
  EXPECT_FALSE(precompile(1).open_to_others);
  clear_cache();
  EXPECT_EQ(cache_status().cubins, 0);
  for (const char* name : {"/notes", "/cubins-v1/notes"}) EXPECT_EQ(read_file(root + name), "mine");
}

TEST_F(SharedCache, PastItsBoundItDropsWhatWasUsedLongestAgo) {
  const DiskCache cache(root, 3500);
  const Cubin cubin{.image = std::string(1000, 'x')};
  const auto key = [](int index) { return DiskCache::key(std::to_string(index), sm_80); };
  for (int index = 0; index < 3; ++index) {
    cache.store(key(index), cubin);
    const timespec long_ago[2] = {{index, 0}, {index, 0}};
    ::utimensat(AT_FDCWD, (root + "/cubins-v1/" + key(index)).c_str(), long_ago, 0);
  }
  EXPECT_TRUE(cache.find(key(0)));
  cache.store(key(3), cubin);
  EXPECT_FALSE(cache.find(key(1)));
  for (const int kept : {0, 2, 3}) EXPECT_TRUE(cache.find(key(kept))) << kept;
}

TEST_F(SharedCache, PrecompilingFailsIfTheKernelsDoNotStay) {
  ::setenv("WARPLOOM_CACHE_MAX_MB", "0", 1);
  EXPECT_THAT([] { precompile(1); }, ThrowsMessage<EnvironmentError>(HasSubstr("its bound of 0 MB")));
  ::setenv("WARPLOOM_CACHE_MAX_MB", "1G", 1);
  EXPECT_THAT([] { precompile(1); },
              ThrowsMessage<EnvironmentError>(HasSubstr("a whole number of megabytes, but is '1G'")));
}

TEST_F(SharedCache, ANewChoiceReplacesTheRememberedMatmul) {
  const Device& gpu = Gpu::get(0).device();
  const kernels::Plan rival = kernels::rank_plans(linear(300), gpu).at(1);
  EXPECT_THAT(Matmul::on_gpu(linear(300), 0).plan(), testing::Not(HasSubstr(kernels::describe(rival))));
  remember_choice(linear(300), gpu, {}, rival.choice);
  EXPECT_THAT(Matmul::on_gpu(linear(300), 0).plan(), HasSubstr(kernels::describe(rival)));
  clear_cache();
}

TEST_F(SharedCache, TheTunerRemembersNoPlanThatComputesNothing) {
  EXPECT_THAT([] { tune(linear(8), {.gpu = 0}); },
              ThrowsMessage<InternalError>(HasSubstr("left D[0, 0] unwritten")));
  EXPECT_EQ(cache_status().tuned_problems, 0);
}

}  // namespace
}  // namespace warploom::runtime

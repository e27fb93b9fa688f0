#include <gmock/gmock.h>

#include "program.hpp"

namespace warploom {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

class CacheCommands : public Program {
 protected:
  const std::string machine = "WARPLOOM_CACHE_DIR=kernels " + mock("hidden");
};

TEST_F(CacheCommands, PrecompileFillsWhatCacheShowsAndClears) {
  EXPECT_THAT(run("cache", machine).out,
              StartsWith("folder    kernels\ncubins    0, in 0.0 of at most 500 MB\n"));
  const Run filled = run("precompile 1-3,64 256 128 512 64 --device h100-sxm --a f16", machine);
  EXPECT_EQ(filled.status, 0) << filled.err;
  EXPECT_THAT(filled.out, StartsWith("device     h100-sxm (sm_90a)\nproblems   8\n"));
  EXPECT_THAT(run("precompile 64 512 64 --device h100-sxm --a f16 --json", machine).out,
              HasSubstr("\"assembled\": 0"));
  EXPECT_THAT(run("cache --json", machine).out, testing::Not(HasSubstr("\"cubins\": 0")));
  EXPECT_THAT(run("cache clear --json", machine).out, HasSubstr("\"cubins\": 0"));
}

TEST_F(CacheCommands, TheSwitchMakesACompileAnError) {
  EXPECT_THAT(refusal("gemm 64 64 64", "WARPLOOM_NO_COMPILE=1 WARPLOOM_CACHE_DIR=kernels " + mock()),
              StartsWith("2: compiling at run time is forbidden, but the kernel "));
}

TEST_F(CacheCommands, BadSizesAndMissingGpusAreNamed) {
  const auto precompile = [this](const std::string& sizes) {
    return refusal("precompile --device h200 " + sizes, machine);
  };
  EXPECT_THAT(precompile("8 8 8 8"), StartsWith("2: the sizes are M and then one or more pairs N K"));
  for (const char* rows : {"9-1", "1-", "1,,2", "1..8"}) {
    EXPECT_THAT(precompile(rows + std::string(" 8 8")),
                StartsWith("2: M is a list of sizes and rising ranges"));
  }
  EXPECT_EQ(precompile("8 8-16 8"), "2: N and K are single sizes, got '8-16' and '8'");
  EXPECT_THAT(precompile("1-2000000000 8 8"), StartsWith("2: these sizes make 2000000000 problems"));
  EXPECT_THAT(refusal("precompile 8 8 8", machine),
              StartsWith("2: there is no GPU here, so name one with --device"));
  EXPECT_THAT(refusal("tune 8 8 8", machine), StartsWith("2: the NVIDIA driver finds no GPU"));
}

}  // namespace
}  // namespace warploom

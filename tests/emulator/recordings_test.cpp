#include <gmock/gmock.h>

#include <filesystem>

#include "cli/array_difference.hpp"
#include "target/arch.hpp"

namespace warploom::cli {
namespace {

Emulation run(LaunchFile& file) { return emulate(file.ptx, file.launch(), {.arch = sm_90a}); }

LaunchFile launch_in(const std::string& folder) {
  return read_launch_file(folder + "/launch.json", UINT32_MAX);
}

/// Returns how many launches there are.
int expect_the_hardware_results(const std::string& root) {
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator(root)) {
    if (!entry.is_directory()) continue;
    const std::string folder = entry.path();
    LaunchFile file = launch_in(folder);
    const Emulation result = run(file);
    EXPECT_TRUE(result.passed) << folder;
    EXPECT_THAT(result.diagnostics, testing::IsEmpty()) << folder;
    for (const ArrayDifference& difference :
         differences_from(folder + "/expected", file.arrays, std::nullopt)) {
      EXPECT_EQ(difference.differing, 0) << folder << ": " << difference.name << difference.first << " is "
                                         << difference.found << ", not " << difference.expected;
    }
    ++count;
  }
  return count;
}

TEST(Recordings, OtherCompilersKernelsGiveWhatAnH100Gave) {
  EXPECT_EQ(expect_the_hardware_results("tests/data/ptx/runs"), 38);
}

TEST(Recordings, SingleInstructionsGiveWhatAnH100Gave) {
  EXPECT_EQ(expect_the_hardware_results("tests/data/emulator/hardware"), 9);
}

TEST(Recordings, PlantedFaultsAreFound) {
  // The thirteenth, wmma-not-chained, is legal PTX that computes something else.
  const std::tuple<std::string, std::string, uint32_t> faults[] = {
      {"bulk-store-no-proxy-fence", "proxy-fence-missing", 109},
      {"cp-async-no-wait", "cp-async-wait-missing", 150},
      {"divergent-barrier", "divergent-barrier", 54},
      {"expect-tx-too-large", "deadlock", 91},
      {"global-store-out-of-bounds", "global-out-of-bounds", 80},
      {"misaligned-vector-load", "misaligned-access", 54},
      {"race-missing-barrier", "shared-race", 117},
      {"tma-load-no-wait", "mbarrier-wait-missing", 112},
      {"uninitialised-shared", "uninitialised-shared", 85},
      {"wgmma-no-fence", "wgmma-fence-missing", 204},
      {"wgmma-no-wait", "wgmma-wait-missing", 286},
      {"wmma-layout-mismatch", "wmma-layout-mismatch", 60}};
  for (const auto& [name, code, line] : faults) {
    LaunchFile file = launch_in("tests/data/ptx/faults/" + name);
    const Emulation result = run(file);
    std::vector<std::pair<std::string, uint32_t>> found;
    found.reserve(result.diagnostics.size());
    for (const Diagnostic& finding : result.diagnostics)
      found.emplace_back(finding.code, finding.position.line);
    EXPECT_FALSE(result.passed) << name;
    EXPECT_THAT(found, testing::Contains(std::pair(code, line))) << name;
  }
}

}  // namespace
}  // namespace warploom::cli

#include <gtest/gtest.h>
#include <sys/stat.h>

#include "mock_driver.hpp"
#include "runtime/kernel_loader.hpp"
#include "support/files.hpp"
#include "target/arch.hpp"

namespace warploom::runtime {
namespace {

const std::string ptx = ".version 7.0\n.target sm_80\n.address_size 64\n.visible .entry idle() { ret; }\n";

class Cache : public testing::Test {
 protected:
  ~Cache() override { driver.assembler_generation = driver.driver_generation = 'a'; }

  /// As a new process would.
  bool hits(const std::string& text = ptx, int gpu = 0) const {
    return load_through_cache(Gpu::get(gpu), DiskCache(root), text, "idle").times.kernels_assembled == 0;
  }

  static int permissions(const std::string& path) {
    struct stat status{};
    return ::stat(path.c_str(), &status) == 0 ? static_cast<int>(status.st_mode & 0777) : -1;
  }

  mock::State& driver = mock::state();
  TemporaryFolder folder;
  std::string root = folder / "not/made/yet";
  std::string entry = root + "/cubins-v1/" + DiskCache::key(ptx, sm_90a);
};

TEST_F(Cache, IsKeyedByContentAndArchitectureAndKeepsTheLog) {
  EXPECT_FALSE(hits());
  const int assembled = driver.assembled;
  EXPECT_EQ(load_through_cache(Gpu::get(0), DiskCache(root), ptx, "idle").log, "mock log");
  EXPECT_EQ(driver.assembled, assembled);
  EXPECT_FALSE(hits(ptx + "\n"));
  EXPECT_FALSE(hits(ptx, 1));
}

TEST_F(Cache, IsItsOwnersAlone) {
  hits();
  EXPECT_EQ(permissions(root), 0700);
  EXPECT_EQ(permissions(entry), 0600);
  ::chmod((root + "/cubins-v1").c_str(), 0777);
  EXPECT_FALSE(hits());
}

TEST_F(Cache, ADamagedEntryIsAMissAndIsMended) {
  hits();
  const std::string sound = read_file(entry);
  for (size_t at = 0; at < sound.size(); at += 7) {
    std::string flipped = sound;
    flipped[at] ^= 1;
    for (const std::string& damaged : {flipped, sound.substr(0, at)}) {
      write_file(entry, {damaged});
      ASSERT_FALSE(hits()) << at;
      ASSERT_EQ(read_file(entry), sound);
    }
  }
}

TEST_F(Cache, AnEntryUnderAnothersNameIsAMiss) {
  hits();
  write_file(root + "/cubins-v1/" + DiskCache::key(ptx + "\n", sm_90a), {read_file(entry)});
  EXPECT_FALSE(hits(ptx + "\n"));
}

TEST_F(Cache, AnEntryThatTheDriverRefusesIsAMissAndIsReplaced) {
  hits();
  driver.assembler_generation = driver.driver_generation = 'b';
  EXPECT_FALSE(hits());
  EXPECT_TRUE(hits());
}

TEST_F(Cache, TheDriverGetsThePtxIfItRefusesTheAssemblersCubin) {
  driver.assembler_generation = 'b';
  const int loaded = driver.loaded_from_ptx;
  EXPECT_FALSE(hits());
  EXPECT_EQ(driver.loaded_from_ptx, loaded + 1);
  EXPECT_EQ(permissions(entry), -1);
}

TEST_F(Cache, AFolderThatCannotBeMadeCostsOnlyTheCompile) {
  write_file(folder / "not", {"a folder"});
  EXPECT_FALSE(hits());
  EXPECT_FALSE(hits());
}

}  // namespace
}  // namespace warploom::runtime

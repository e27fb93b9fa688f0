#include "support/files.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "expect_error.hpp"

namespace warploom {
namespace {

namespace fs = std::filesystem;

TEST(WriteFile, FollowsALinkAndKeepsThePermissions) {
  const TemporaryFolder folder;
  write_file(folder / "file", {"old"}, Readers::owner_only);
  fs::create_symlink("file", folder / "link");
  write_file(folder / "link", {"n", "ew"});
  EXPECT_EQ(read_file(folder / "file"), "new");
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(fs::status(folder / "file").permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST(WriteFile, ThatFailsMidwayLeavesTheOldFileAndNothingElse) {
  const TemporaryFolder folder;
  write_file(folder / "file", {"old"});
  rlimit usual{};
  ::getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight{100, usual.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  ::setrlimit(RLIMIT_FSIZE, &tight);
  const std::string message =
      error_of<EnvironmentError>([&] { write_file(folder / "file", {std::string(1000, 'x')}); });
  ::setrlimit(RLIMIT_FSIZE, &usual);
  EXPECT_EQ(message, "cannot write " + folder / "file" + ": File too large");
  EXPECT_EQ(read_file(folder / "file"), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
}

TEST(WriteFile, AddsToWhatAnOpenDescriptorHolds) {
  const TemporaryFolder folder;
  write_file(folder / "log", {"old"});
  const int descriptor = ::open((folder / "log").c_str(), O_WRONLY | O_APPEND);
  write_file("/dev/fd/" + std::to_string(descriptor), {" new"});
  ::close(descriptor);
  EXPECT_EQ(read_file(folder / "log"), "old new");
}

}  // namespace
}  // namespace warploom

#include "runtime/cache_shelf.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <system_error>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "support/fail.hpp"
#include "support/files.hpp"

// A file holds the hash of its key and contents, and then the contents. Its time of change is its last use.

namespace warploom::runtime {
namespace {

constexpr size_t hash_digits = 32;

void make_private_folders(const std::string& path) {
  for (size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    ::mkdir(path.substr(0, end).c_str(), 0700);
  }
}

bool is_key(std::string_view name) {
  return name.size() >= hash_digits &&
         name.find_first_not_of("0123456789abcdef", name.size() - hash_digits) == std::string_view::npos;
}

std::string last_error() { return std::generic_category().message(errno); }

}  // namespace

std::string content_hash(const std::string& bytes) {
  const XXH128_hash_t value = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", value.high64, value.low64);
}

std::string CacheShelf::objection() const {
  if (folder_.empty()) return "none of WARPLOOM_CACHE_DIR, XDG_CACHE_HOME and HOME is set";
  struct stat status{};
  if (::stat(folder_.c_str(), &status) != 0 || ::access(folder_.c_str(), R_OK | X_OK) != 0) {
    return errno == ENOENT ? "" : fmt::format("{} cannot be read: {}", folder_, last_error());
  }
  const bool trusted_owner = status.st_uid == ::geteuid() || status.st_uid == 0;
  if (trusted_owner && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0) return {};
  struct statvfs mount{};
  if (::statvfs(folder_.c_str(), &mount) == 0 && (mount.f_flag & ST_RDONLY) != 0) return {};
  return fmt::format("{} {}, and is not mounted read-only", folder_,
                     trusted_owner ? "can be written by other users" : "belongs to another user");
}

std::optional<std::string> CacheShelf::find(const std::string& key) const {
  const std::string path = folder_ + "/" + key;
  if (::access(path.c_str(), R_OK) != 0 || !objection().empty()) return std::nullopt;
  std::string file;
  try {
    file = read_file(path);
  } catch (const EnvironmentError&) {
    return std::nullopt;
  }
  std::string contents = file.substr(std::min(hash_digits, file.size()));
  if (!file.starts_with(content_hash(key + contents))) return std::nullopt;
  ::utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
  return contents;
}

bool CacheShelf::store(const std::string& key, const std::string& contents) const {
  if (!folder_.empty()) make_private_folders(folder_);
  if (!objection().empty()) return false;
  try {
    write_file(folder_ + "/" + key, {content_hash(key + contents), contents}, Readers::owner_only);
    return true;
  } catch (const EnvironmentError&) {
    return false;
  }
}

std::vector<CacheShelf::Entry> CacheShelf::entries() const {
  std::vector<Entry> found;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(::opendir(folder_.c_str()), ::closedir);
  while (const dirent* file = listing ? ::readdir(listing.get()) : nullptr) {
    std::string path = folder_ + "/" + file->d_name;
    struct stat status{};
    if (!is_key(file->d_name) || ::lstat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    found.push_back(
        {std::move(path), status.st_size, status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec});
  }
  return found;
}

void CacheShelf::shrink_to(int64_t bytes) const {
  std::vector<Entry> all = entries();
  std::ranges::sort(all, std::greater(), &Entry::last_use_nanoseconds);
  for (const Entry& entry : all) {
    bytes -= entry.bytes;
    if (bytes < 0) ::unlink(entry.path.c_str());
  }
}

void CacheShelf::clear() const {
  for (const Entry& entry : entries()) {
    if (::unlink(entry.path.c_str()) != 0 && errno != ENOENT) {
      fail<EnvironmentError>("cannot remove {}: {}", entry.path, last_error());
    }
  }
}

void CacheShelf::open_to_readers() const {
  if (!objection().empty()) return;
  ::chmod(folder_.c_str(), 0755);
  for (const Entry& entry : entries()) ::chmod(entry.path.c_str(), 0644);
}

}  // namespace warploom::runtime

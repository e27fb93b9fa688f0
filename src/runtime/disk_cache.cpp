#include "runtime/disk_cache.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "support/fail.hpp"
#include "support/files.hpp"

// An entry is the hash of its key and all that follows, in hexadecimal; the log; a NUL; and the cubin.

namespace warploom::runtime {
namespace {

constexpr size_t hash_digits = 32;

std::string hash(const std::string& bytes) {
  const XXH128_hash_t value = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", value.high64, value.low64);
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

void make_private_folders(const std::string& path) {
  for (size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    ::mkdir(path.substr(0, end).c_str(), 0700);
  }
}

}  // namespace

DiskCache DiskCache::from_environment() {
  if (std::string folder = variable("WARPLOOM_CACHE_DIR"); !folder.empty())
    return DiskCache(std::move(folder));
  // The XDG specification has a relative path ignored.
  if (const std::string base = variable("XDG_CACHE_HOME"); base.starts_with('/'))
    return DiskCache(base + "/warploom");
  const std::string home = variable("HOME");
  return DiskCache(home.empty() ? "" : home + "/.cache/warploom");
}

std::string DiskCache::key(const std::string& ptx, Arch arch) {
  std::string recipe = hash(ptx);
  for (const std::string& option : assembler_options(arch)) recipe += " " + option;
  return fmt::format("{}-{}", name(arch), hash(recipe));
}

bool DiskCache::is_usable() const {
  struct stat status{};
  if (folder_.empty() || ::stat(entries_folder().c_str(), &status) != 0) return false;
  return (status.st_uid == ::geteuid() || status.st_uid == 0) && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

std::optional<Cubin> DiskCache::find(const std::string& key) const {
  const std::string path = entries_folder() + "/" + key;
  if (!is_usable() || ::access(path.c_str(), R_OK) != 0) return std::nullopt;
  std::string entry;
  try {
    entry = read_file(path);
  } catch (const EnvironmentError&) {
    return std::nullopt;
  }
  const size_t log_end = entry.find('\0', hash_digits);
  if (log_end == std::string::npos || !entry.starts_with(hash(key + entry.substr(hash_digits))))
    return std::nullopt;
  return Cubin{.image = entry.substr(log_end + 1), .log = entry.substr(hash_digits, log_end - hash_digits)};
}

void DiskCache::store(const std::string& key, const Cubin& cubin) const {
  if (!folder_.empty()) make_private_folders(entries_folder());
  if (!is_usable()) return;
  const std::string body = cubin.log + '\0' + cubin.image;
  try {
    write_file(entries_folder() + "/" + key, {hash(key + body), body}, Readers::owner_only);
  } catch (
      const EnvironmentError&) {  // NOLINT(bugprone-empty-catch): a full disk costs only a later compile.
  }
}

}  // namespace warploom::runtime

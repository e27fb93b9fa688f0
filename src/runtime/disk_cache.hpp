#pragma once

#include <optional>
#include <string>

#include "runtime/assembler.hpp"

namespace warploom::runtime {

/// Cubins on disk, each in a file named by the hash of its PTX, architecture and assembler options.
///
/// The cache is only ever a shortcut. An entry that is damaged or cannot be read is a miss, and one that
/// cannot be written is dropped. Processes share it with no lock, since an entry appears whole, by a rename.
/// An entry is code that will run, so a folder that other users can write to is not used.
class DiskCache {
 public:
  /// An empty `folder` keeps nothing.
  explicit DiskCache(std::string folder) : folder_(std::move(folder)) {}

  /// In WARPLOOM_CACHE_DIR, else in "warploom" under XDG_CACHE_HOME, else under ~/.cache.
  static DiskCache from_environment();

  static std::string key(const std::string& ptx, Arch arch);

  std::optional<Cubin> find(const std::string& key) const;
  void store(const std::string& key, const Cubin& cubin) const;

 private:
  /// Its name holds the version of the entries' format.
  std::string entries_folder() const { return folder_ + "/cubins-v1"; }
  bool is_usable() const;

  std::string folder_;
};

}  // namespace warploom::runtime

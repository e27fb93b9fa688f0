#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace warploom::runtime {

/// 32 hexadecimal digits.
std::string content_hash(const std::string& bytes);

/// One folder of the disk cache, with a file for each entry. An entry's key ends in a `content_hash`; files
/// of other names are never touched.
///
/// An entry that is damaged or cannot be read is a miss. Processes share a shelf with no lock, since an entry
/// appears whole, by a rename.
class CacheShelf {
 public:
  /// An empty `folder` keeps nothing.
  explicit CacheShelf(std::string folder) : folder_(std::move(folder)) {}

  struct Entry {
    std::string path;
    int64_t bytes;
    int64_t last_use_nanoseconds;
  };

  /// Why the folder is ignored, or nothing. An entry is code that will run, so no other user but root may be
  /// able to write it: the folder is ours or root's and closed to writes by others, or is mounted read-only.
  std::string objection() const;

  std::optional<std::string> find(const std::string& key) const;
  /// Returns whether it could. The entry, and any folder that it makes, is for this user alone.
  bool store(const std::string& key, const std::string& contents) const;

  std::vector<Entry> entries() const;
  /// Removes the entries that were used longest ago, until the rest fit.
  void shrink_to(int64_t bytes) const;
  /// Throws an EnvironmentError if an entry stays.
  void clear() const;
  void open_to_readers() const;

 private:
  std::string folder_;
};

}  // namespace warploom::runtime

#pragma once

#include <optional>
#include <string>

#include "runtime/assembler.hpp"
#include "runtime/cache_shelf.hpp"
#include "warploom/cache.hpp"

namespace warploom::runtime {

/// Cubins, by the hash of their PTX, architecture and assembler options; and the tuner's choices.
///
/// The cache is only ever a shortcut: what cannot be read is a miss, and what cannot be written is dropped.
class DiskCache {
 public:
  static constexpr int64_t usual_most_cubin_bytes = 500'000'000;

  /// An empty `folder` keeps nothing.
  explicit DiskCache(std::string folder, int64_t most_cubin_bytes = usual_most_cubin_bytes);

  /// As <warploom/cache.hpp> says.
  static DiskCache from_environment();

  static std::string key(const std::string& ptx, Arch arch);

  std::optional<Cubin> find(const std::string& key) const;
  void store(const std::string& key, const Cubin& cubin) const;

  /// `subject` is one line that says what was tuned.
  std::optional<std::string> find_choice(const std::string& subject) const;
  /// Returns whether it could.
  bool store_choice(const std::string& subject, const std::string& choice) const;

  CacheStatus status() const;
  void clear() const;
  /// Makes the folder if need be, and lets every user read the entries. A folder that also holds other things
  /// keeps its own permissions. Returns whether other users can enter it.
  bool open_to_readers() const;

 private:
  std::string folder_;
  int64_t most_cubin_bytes_;
  CacheShelf cubins_;
  CacheShelf choices_;
};

/// Throws an EnvironmentError, which says why `cache` did not serve `kernel`, if compiling is forbidden.
void require_compiling_allowed(const DiskCache& cache, const std::string& kernel, bool was_refused);

}  // namespace warploom::runtime

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "warploom/matmul.hpp"

// The cache on disk, of cubins and of the tuner's choices. It lives in WARPLOOM_CACHE_DIR, else in "warploom"
// under XDG_CACHE_HOME or ~/.cache. WARPLOOM_CACHE_MAX_MB bounds its cubins.

namespace warploom {

struct CacheStatus {
  std::string folder;
  std::string unused_because;  ///< Empty if the cache is in use.
  int64_t cubins = 0;
  int64_t cubin_bytes = 0;
  int64_t most_cubin_bytes = 0;  ///< Past this, those that were used longest ago go.
  int64_t tuned_problems = 0;
};

CacheStatus cache_status();

/// Removes every cubin and tuned choice, and nothing else. Kernels that are loaded stay so.
void clear_cache();

/// While this is on, needing a kernel that is neither loaded nor in the cache is an EnvironmentError. It
/// starts on if WARPLOOM_NO_COMPILE is set to anything but "" or "0". A Precompiler is exempt.
void forbid_compiling(bool forbidden = true);

struct PrecompileReport {
  int64_t problems = 0;
  std::vector<std::string> kernels;  ///< Their names.
  int64_t assembled = 0;             ///< The others were in the cache.
  int64_t most_workspace_bytes = 0;
  /// False if the cache's folder also holds other things, and was therefore left closed to other users.
  bool open_to_others = false;
};

/// Fills the cache with the kernels that a device needs for some problems. It needs no GPU, only a driver or
/// `ptxas`. It makes the cache readable by everyone, so that it can be mounted under another user.
class Precompiler {
 public:
  explicit Precompiler(Device device);
  ~Precompiler();

  /// Plans as `Matmul::on_gpu` will, a tuned choice included.
  void add(const Problem& problem, const PlanLimits& limits = {});

  /// Assembles on every core. Throws an EnvironmentError if the cache does not then hold every kernel.
  PrecompileReport finish(const Progress& progress = {}) const;

 private:
  struct Needs;
  std::unique_ptr<Needs> needs_;
};

}  // namespace warploom

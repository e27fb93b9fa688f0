#pragma once

#include <cstdlib>

#include "support/files.hpp"

namespace warploom {

/// An empty kernel cache for this process and its children, so that tests neither read nor fill the user's.
inline const TemporaryFolder& use_private_cache() {
  static const TemporaryFolder folder;
  ::setenv("WARPLOOM_CACHE_DIR", folder.path().c_str(), 1);
  return folder;
}

}  // namespace warploom

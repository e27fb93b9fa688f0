#pragma once

#include <cstdint>
#include <functional>

namespace warploom {

/// Calls `task` with each index below `count`, on a thread for each core, the caller's among them. After an
/// exception no more tasks start, and the first is thrown here.
void parallel_for(int64_t count, const std::function<void(int64_t)>& task);

}  // namespace warploom

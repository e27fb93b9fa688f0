#pragma once

#include <cstdint>
#include <span>

// Whether strided arrays share memory. Views that interleave, such as the two halves of every row, do not.
// The answers are exact, unless a search of some milliseconds cannot settle them: then they are "yes".

namespace warploom {

struct StridedAxis {
  int64_t size;
  int64_t stride;  ///< In items. It may be zero or negative.
};

struct StridedMemory {
  const void* address;  ///< Of the item whose indices are all 0.
  int64_t item_bytes;
  std::span<const StridedAxis> axes;
};

/// Whether two indices give the same item.
bool overlaps_itself(std::span<const StridedAxis> axes);

bool overlap(const StridedMemory& first, const StridedMemory& second);

}  // namespace warploom

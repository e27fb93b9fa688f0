#pragma once

#include <vector>

#include "check/flow/body.hpp"

namespace warploom::analysis {

/// How a value is known to differ between the threads of a block. Warps are taken to be whole rows of
/// `%tid.x`.
struct Variation {
  /// Lanes of one warp differ only in this many low bits: 5 for `%tid.x`, and 0 for `%tid.x / 32`.
  uint8_t lane_bits = 0;
  bool between_warps = false;
  bool on_input = false;  ///< it also depends on arguments, memory or the block's index

  bool between_lanes() const { return lane_bits != 0; }
  bool operator==(const Variation&) const = default;
};

/// The variation of each value, filled in only for `wanted` and what those depend on. A value that nothing
/// shows to vary, such as a call's result, counts as uniform.
std::vector<Variation> find_variation(Body& body, std::vector<ValueId> wanted);

}  // namespace warploom::analysis

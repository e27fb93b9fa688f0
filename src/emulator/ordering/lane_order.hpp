#pragma once

#include <algorithm>
#include <vector>

#include "emulator/lanes.hpp"
#include "emulator/ordering/clock.hpp"

namespace warploom::emulator {

/// What the lanes of a warp know of each other's accesses, which the warp's one clock cannot tell.
class LaneOrder {
 public:
  /// All lanes know all that the warp knows at `now`.
  void settle(Time now) {
    settled_ = now;
    first_private_copy_ = never;
  }
  /// Only the lanes of `group` synchronise.
  void meet(LaneMask group, Time now);
  /// Lanes exchange registers. That brings them together, and promises nothing of memory.
  void converge(Time now) { converged_ = now; }
  /// Each lane has waited for its own cp.async groups, from the time `first` on.
  void await_copies(Time first) { first_private_copy_ = std::min(first_private_copy_, first); }

  bool settled(Time time) const { return time <= settled_; }
  bool converged_since(Time time) const { return time <= converged_; }
  bool copy_is_private(Time group) const { return group >= first_private_copy_; }
  /// Whether `lane` knows what `other` did at a time that is not settled.
  bool knows(int lane, int other, Time time) const {
    return lane == other || (!known_.empty() && time <= known_[lane][other]);
  }

 private:
  static constexpr Time never = UINT32_MAX;

  Time settled_ = 0;
  Time converged_ = 0;
  Time first_private_copy_ = never;
  std::vector<Lanes<Time>> known_;  ///< A vector clock for each lane, once only some have met.
};

}  // namespace warploom::emulator

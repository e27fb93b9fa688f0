#include "emulator/ordering/lane_order.hpp"

namespace warploom::emulator {

void LaneOrder::meet(LaneMask group, Time now) {
  known_.resize(warp_size);
  Lanes<Time> together{};
  for (const int lane : EachLane(group)) {
    for (int other = 0; other < warp_size; ++other)
      together[other] = std::max(together[other], known_[lane][other]);
    together[lane] = now;
  }
  for (const int lane : EachLane(group)) known_[lane] = together;
  // Copies are not followed from lane to lane, which can hide a race but not invent one.
  first_private_copy_ = never;
}

}  // namespace warploom::emulator

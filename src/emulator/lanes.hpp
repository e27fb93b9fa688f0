#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "target/arch.hpp"

namespace warploom::emulator {

/// A bit for each thread of a warp.
using LaneMask = uint32_t;
inline constexpr LaneMask all_lanes = ~LaneMask{0};

template <typename Value>
using Lanes = std::array<Value, warp_size>;

/// Testing against this table vectorises on every CPU, where a shift by the lane does not.
inline constexpr Lanes<LaneMask> lane_bit = [] {
  Lanes<LaneMask> bits{};
  for (int lane = 0; lane < warp_size; ++lane) bits[lane] = LaneMask{1} << lane;
  return bits;
}();

inline bool has_lane(LaneMask mask, int lane) { return (mask & lane_bit[lane]) != 0; }
inline int first_lane(LaneMask mask) { return std::countr_zero(mask); }

/// The set bits of a mask, lowest first: `for (const int lane : EachLane(mask))`.
class EachLane {
 public:
  explicit EachLane(LaneMask mask) : rest_(mask) {}

  EachLane begin() const { return *this; }
  static EachLane end() { return EachLane(0); }
  int operator*() const { return first_lane(rest_); }
  void operator++() { rest_ &= rest_ - 1; }
  bool operator==(const EachLane&) const = default;

 private:
  LaneMask rest_;
};

/// The lanes for which `holds(lane)`.
template <typename Predicate>
LaneMask lanes_where(Predicate holds) {
  LaneMask mask = 0;
  for (int lane = 0; lane < warp_size; ++lane) mask |= lane_bit[lane] & -static_cast<LaneMask>(holds(lane));
  return mask;
}

}  // namespace warploom::emulator

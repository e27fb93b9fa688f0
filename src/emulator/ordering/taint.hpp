#pragma once

#include "emulator/machine/accessor.hpp"

// Reading memory that nothing has written is harmless until the value matters, and working kernels do it: for
// padding, or for rows that they later mask. So such a value is followed through registers and shared memory,
// and reported when it reaches global memory, an address or a branch.

namespace warploom::emulator {

/// Marks some lanes of a slot as `taint` says, and the others of `lanes` as defined.
void set_taint(Warp& warp, Slot slot, Taint taint, LaneMask lanes);

/// The taint of what `op` has just read from a region, in `lanes`.
Taint taint_from(const Warp& warp, const Op& op, const Region& region, LaneMask lanes);

inline Taint taint_of(const Warp& warp, Slot slot) { return warp.tainted ? warp.taints[slot] : Taint{}; }

/// Of two taints, the lanes of both and the origin of either.
inline Taint operator|(Taint x, Taint y) {
  Taint both = x.lanes != 0 ? x : y;
  both.lanes = x.lanes | y.lanes;
  return both;
}

inline Taint within(Taint taint, LaneMask lanes) {
  taint.lanes &= lanes;
  return taint;
}

/// Passes the taint of an op's sources on to its results, lane by lane.
void spread_taint(Warp& warp, const Op& op, LaneMask lanes);

/// Reports an undefined guard, unless all that it decides is a register's value.
void check_guard(Warp& warp, const Op& op);

void check_address(Warp& warp, const Op& op, Slot address, LaneMask lanes);

/// Reports the lanes of a taint, if it has any. `use` is what the op does with the value: "stores".
void report_taint(Warp& warp, const Op& op, Taint taint, std::string_view use);

/// Records how well defined a lane's stored bytes are, or reports them if they are in global memory.
void store_taint(Warp& warp, const Op& op, Taint taint, int lane, Place place, uint64_t bytes);

/// The same for bytes that come straight from other memory.
void copy_taint(Warp& warp, const Op& op, int lane, Place to, Place from, uint64_t bytes);

}  // namespace warploom::emulator

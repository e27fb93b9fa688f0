#pragma once

#include "emulator/machine/accessor.hpp"

// Order through memory: releases and acquires, and the fences that make them of relaxed accesses.

namespace warploom::emulator {

/// What an instruction's modifiers say of its place in the memory model.
struct Semantics {
  bool strong = false;
  bool acquires = false;
  bool releases = false;
  bool beyond_cluster = false;
  bool counts = false;  ///< An atomic that adds, increments or decrements.

  /// The flags of its Stamp.
  unsigned flags() const { return !strong ? 0 : Stamp::strong | (beyond_cluster ? 0 : Stamp::narrow_scope); }
};

/// `strong` is for the instructions that are so with no modifier: atomics and fences.
Semantics semantics_of(const ptx::Form& form, bool strong);

/// Makes a strong access to global memory one step, with the two calls below.
std::unique_lock<std::mutex> lock_if_global(Warp& warp, const Reach& reach);

/// A strong read learns of the releases that the value it read came from.
void observe(Warp& warp, const Reach& reach, Semantics semantics);
/// A strong write passes on what it releases. One that `continues` is atomic, and keeps the earlier releases.
void release(Warp& warp, const Reach& reach, Semantics semantics, bool continues);

/// After a strong read into the op's results. If the op has just read the same at the same addresses, its
/// lanes are waiting for another thread, and let it run. `memo` is a wide slot of the op's own.
void rest_if_repeated(Warp& warp, const Op& op, LaneMask lanes, const Reach& reach, Slot memo);

void fence(Warp& warp, Semantics semantics);
void fence_async_proxy(Warp& warp);

}  // namespace warploom::emulator

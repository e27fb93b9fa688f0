#pragma once

#include "emulator/machine/warp.hpp"

namespace warploom::emulator {

/// Whether a special register changes while a thread runs, and so has to be read by an op.
bool is_timer(ptx::Special special);

/// Handles the reading of the timer `Op::mode` into a wide slot. Timers count the warp's instructions.
void read_timer(Warp& warp, const Op& op, LaneMask lanes);

void apply(const Preset& preset, Warp& warp);

}  // namespace warploom::emulator

#pragma once

#include <span>

#include "emulator/machine/warp.hpp"

// A wgmma owns its registers from the wgmma.fence before it until a wgmma.wait_group completes it.

namespace warploom::emulator {

/// Marks the other ops that touch those registers, or copies of them, as `watched`.
void watch_wgmma_registers(Program& program);

/// For a watched op, before it runs.
void check_wgmma_registers(Warp& warp, const Op& op);

/// A wgmma takes its accumulators, and its registers of A if it has any.
void claim_registers(Warp& warp, const Op& wgmma, std::span<const Slot> accumulators,
                     std::span<const Slot> factors);

}  // namespace warploom::emulator

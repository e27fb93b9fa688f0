#pragma once

#include "emulator/machine/cluster.hpp"

// A dependent launch may start while the one before it runs, so global memory that the earlier one could be
// using is safe only after a griddepcontrol.wait.

namespace warploom::emulator {

void wait_for_earlier_grid(Warp& warp, const Op& op, LaneMask lanes);

/// Keeps an access to writable global memory, if no wait is ordered before it.
void keep_if_early(Warp& warp, const Op& op, int lane, bool writes);

/// For a cluster that has finished. One that never waited is taken to be no dependent launch.
void report_early_accesses(Cluster& cluster);

}  // namespace warploom::emulator

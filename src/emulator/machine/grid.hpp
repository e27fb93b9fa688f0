#pragma once

#include "emulator/machine/machine.hpp"

namespace warploom::emulator {

/// Runs every cluster of the launch on `host_threads` threads, while the calling thread reports progress.
/// Fills in `completed` and `bank_conflicts`.
///
/// A thread runs one cluster to its end, then the next. Only when every running cluster waits for global
/// memory to change are more started, up to what the GPU could hold at once.
void run_grid(Machine& machine, int host_threads, Emulation& result);

}  // namespace warploom::emulator

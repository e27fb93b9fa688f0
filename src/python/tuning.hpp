#pragma once

#include "warploom/matmul.hpp"

namespace warploom::python {

/// While `warploom.tune` runs, tunes each problem when it first comes up; else does nothing. Needs the GIL.
/// `stream` is the caller's, whose earlier work would spoil the timings.
void tune_if_asked(const Problem& problem, const PlanLimits& limits, int gpu, Stream stream);

}  // namespace warploom::python

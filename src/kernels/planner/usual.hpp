#pragma once

#include "kernels/planner/setting.hpp"

namespace warploom::kernels {

/// By how much a kernel must be expected to beat the usual few, for the untuned planner to take it: 1 for a
/// usual one. A model that sees every m would otherwise compile a hundred kernels, to gain 2% on average.
double handicap(const MatmulConfig& config, const Route& route, const Job& job, bool repacks);

}  // namespace warploom::kernels

#pragma once

#include "kernels/planner/candidates.hpp"

namespace warploom::kernels {

/// What the planner ranks an untuned candidate by: its estimate, with a handicap unless its kernel is one of
/// the usual few. A model that sees every m would otherwise compile a hundred kernels to gain 2% on average.
double untuned_score(const Candidate& candidate, const Job& job);

}  // namespace warploom::kernels

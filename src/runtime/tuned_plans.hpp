#pragma once

#include <cstdint>
#include <string>

#include "kernels/plan.hpp"

namespace warploom::runtime {

/// All that a tuned choice holds for, in one line. It is the key of users' stored choices, so it may only
/// gain words for problems that could not be stated before. It has the order and alignment of each matrix,
/// but not its leading dimension, which hardly bears on the winner.
std::string tuning_subject(const Problem& problem, const Device& device, const PlanLimits& limits);

/// The plan that runs: the tuner's, if there is one and the planner still offers it, else the planner's best.
kernels::Plan choose_plan(const Problem& problem, const Device& device, const PlanLimits& limits = {});

/// Keeps a choice for this process, and on disk if it can. Returns whether it is on disk.
bool remember_choice(const Problem& problem, const Device& device, const PlanLimits& limits,
                     const std::string& choice);

/// Changes whenever this process changes what `choose_plan` gives, so that whoever keeps plans asks again.
uint64_t tuning_epoch();

}  // namespace warploom::runtime

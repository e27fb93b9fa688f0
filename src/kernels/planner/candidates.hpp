#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/planner/cost.hpp"
#include "kernels/planner/setting.hpp"

namespace warploom::kernels {

/// A plan before its launches are written out.
struct Candidate {
  Route route;
  MatmulConfig config;
  Cost cost;
  double score = 0;  ///< What the untuned choice goes by: the estimate with its `handicap`.
};

/// What a search must not miss. It skips what cannot be that, by a bound that costs less than the estimate.
enum class Search : uint8_t { lowest_score, near_the_best, everything };

/// The ways to compute a job within the limits, in no order.
std::vector<Candidate> enumerate_candidates(const Job& job, const Device& device, const PlanLimits& limits,
                                            Search search);

/// Fills in as many stages and staging slots as fit. Nothing if the tile does not fit the device.
std::optional<MatmulConfig> fit_to_device(MatmulConfig config, const Device& device);

/// `Plan::choice`.
std::string choice_of(const Candidate& candidate);

Plan make_plan(const Job& job, const Device& device, const Candidate& candidate);

}  // namespace warploom::kernels

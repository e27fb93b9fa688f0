#pragma once

#include <string>
#include <vector>

#include "warploom/matmul.hpp"

namespace warploom {

struct TuneOptions {
  PlanLimits limits;
  int gpu = current_gpu;
  Progress progress;  ///< Called on the calling thread. It may throw to stop the tuner.
};

struct TunedPlan {
  std::string choice;  ///< Names the plan among those of its problem.
  double estimated_seconds = 0;
  double seconds = 0;  ///< The median of its timings. A plan that is far behind is timed less often.
};

struct TuneReport {
  /// In the planner's order, so the first is the untuned choice. An empty output has none.
  std::vector<TunedPlan> plans;
  size_t winner = 0;
  /// Whether the choice is on disk for later processes. This process has it either way.
  bool stored = false;

  /// The winner's speed-up over the untuned choice.
  double speedup() const { return plans.empty() ? 1 : plans.front().seconds / plans[winner].seconds; }
};

/// Verifies and times the planner's best plans on a GPU, and remembers the fastest: from then on
/// `Matmul::on_gpu` gives it for this problem on any GPU of the same model. It allocates operands of its own
/// and waits for the GPU, so it cannot be captured in a graph.
///
/// A plan that gives a wrong result is our bug: it is an InternalError, and nothing is remembered.
TuneReport tune(const Problem& problem, const TuneOptions& options = {});

}  // namespace warploom

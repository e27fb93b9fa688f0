#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "warploom/matmul.hpp"

namespace warploom::runtime {

struct RaceResult {
  std::vector<double> seconds;  ///< Each runner's median.
  size_t winner = 0;
};

/// Finds the fastest of `count` runners from noisy timings. They take turns, so that drifting clocks favour
/// none, and one that falls far behind drops out. Runner 0 always stays, and only loses by more than the
/// noise.
RaceResult race(size_t count, const std::function<double(size_t runner)>& time,
                const Progress& progress = {});

}  // namespace warploom::runtime

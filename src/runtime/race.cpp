#include "runtime/race.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace warploom::runtime {
namespace {

struct Heat {
  int rounds;
  double most_behind;  ///< Who takes longer than the leader by this factor drops out after it.
};

constexpr std::array<Heat, 3> heats{{{1, 1.25}, {4, 1.04}, {10, 1}}};
constexpr double noise = 1.005;

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

}  // namespace

RaceResult race(size_t count, const std::function<double(size_t)>& time, const Progress& progress) {
  RaceResult result{.seconds = std::vector<double>(count)};
  std::vector<size_t> running(count);
  std::iota(running.begin(), running.end(), 0);
  const auto seconds_of = [&result](size_t runner) { return result.seconds[runner]; };

  for (size_t index = 0; index < heats.size(); ++index) {
    const Heat& heat = heats[index];
    // Each heat is judged alone: the clocks that a power limit allows depend on who else is running.
    std::vector<std::vector<double>> timings(count);
    for (int round = 0; round < heat.rounds; ++round) {
      for (const size_t runner : running) timings[runner].push_back(time(runner));
      std::ranges::reverse(running);
      if (progress) progress((static_cast<double>(index) + (round + 1.0) / heat.rounds) / heats.size());
    }
    for (const size_t runner : running) result.seconds[runner] = median(timings[runner]);
    result.winner = std::ranges::min(running, {}, seconds_of);
    const double cut = seconds_of(result.winner) * heat.most_behind;
    std::erase_if(running, [&](size_t runner) { return runner != 0 && seconds_of(runner) > cut; });
    if (running.size() == 1 && index > 0) break;
  }
  if (seconds_of(0) <= seconds_of(result.winner) * noise) result.winner = 0;
  return result;
}

}  // namespace warploom::runtime

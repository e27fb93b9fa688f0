#include "runtime/race.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace warploom::runtime {
namespace {

TEST(Race, FindsASmallGainThroughNoiseOutliersAndDriftingClocks) {
  const std::vector<double> truth{1.00, 1.01, 2.00, 0.97, 1.10, 0.995};
  for (unsigned seed = 0; seed < 50; ++seed) {
    std::mt19937 random(seed);
    double drift = 1;
    const RaceResult result = race(truth.size(), [&](size_t runner) {
      drift += 0.002;
      return truth[runner] * drift * (1 + 0.0001 * static_cast<double>(random() % 100)) *
             (random() % 30 == 0 ? 1.15 : 1);
    });
    EXPECT_EQ(result.winner, 3) << "seed " << seed;
  }
}

TEST(Race, SpendsLittleOnThoseFarBehindButKeepsTimingTheFirst) {
  const std::vector<double> truth{3, 1, 9, 1.01};
  std::vector<int> turns(truth.size());
  std::vector<double> shares;
  const RaceResult result = race(
      truth.size(),
      [&](size_t runner) {
        ++turns[runner];
        return truth[runner];
      },
      [&](double share) { shares.push_back(share); });
  EXPECT_EQ(result.seconds, truth);
  EXPECT_EQ(result.winner, 1);
  EXPECT_EQ(turns[2], 1);
  EXPECT_EQ(turns[0], turns[1]);
  EXPECT_TRUE(std::ranges::is_sorted(shares));
  EXPECT_EQ(shares.back(), 1);
}

TEST(Race, TheFirstWinsATie) {
  EXPECT_EQ(race(2, [](size_t runner) { return runner == 0 ? 1.002 : 1.0; }).winner, 0);
}

}  // namespace
}  // namespace warploom::runtime

#include "support/overlap.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>
#include <set>
#include <vector>

namespace warploom {
namespace {

std::vector<StridedAxis> random_axes(std::mt19937& random) {
  std::vector<StridedAxis> axes(random() % 4);
  for (StridedAxis& axis : axes) {
    axis = {static_cast<int64_t>(random() % 5), static_cast<int64_t>(random() % 25) - 12};
  }
  return axes;
}

/// The offset of every item, one entry for each index.
std::vector<int64_t> offsets_of(const std::vector<StridedAxis>& axes) {
  std::vector<int64_t> offsets{0};
  for (const StridedAxis& axis : axes) {
    std::vector<int64_t> longer;
    for (const int64_t offset : offsets) {
      for (int64_t index = 0; index < axis.size; ++index) longer.push_back(offset + index * axis.stride);
    }
    offsets = longer;
  }
  return offsets;
}

TEST(Overlap, AgreesWithListingEveryItem) {
  std::mt19937 random(1);
  std::array<char, 2048> memory{};
  for (int trial = 0; trial < 5000; ++trial) {
    const std::vector<StridedAxis> narrow = random_axes(random);
    const std::vector<StridedAxis> wide = random_axes(random);
    const int64_t gap = static_cast<int64_t>(random() % 41) - 20;
    const std::vector<int64_t> offsets = offsets_of(narrow);
    bool shared = false;
    for (const int64_t item : offsets_of(wide)) {
      shared |= std::ranges::any_of(offsets, [&](int64_t other) {
        return 2 * other < gap + 4 * item + 4 && gap + 4 * item < 2 * other + 2;
      });
    }
    ASSERT_EQ(overlap({&memory[1024], 2, narrow}, {&memory[1024 + gap], 4, wide}), shared)
        << "trial " << trial;
    ASSERT_EQ(overlaps_itself(narrow), std::set(offsets.begin(), offsets.end()).size() < offsets.size())
        << "trial " << trial;
  }
}

TEST(Overlap, SettlesHugeInterleavedViews) {
  const std::array<StridedAxis, 2> half_rows{{{int64_t{1} << 30, 128}, {64, 1}}};
  const std::array<char, 256> row{};
  EXPECT_FALSE(overlap({&row[0], 2, half_rows}, {&row[128], 2, half_rows}));
  EXPECT_TRUE(overlap({&row[0], 2, half_rows}, {&row[126], 2, half_rows}));
  EXPECT_FALSE(overlaps_itself(half_rows));
}

}  // namespace
}  // namespace warploom

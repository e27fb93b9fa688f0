#include <gtest/gtest.h>

#include <set>
#include <utility>

#include "expect_error.hpp"
#include "target/devices.hpp"
#include "target/mma.hpp"

namespace warploom {
namespace {

void expect_each_position_once(const Fragment& fragment) {
  std::set<std::pair<int, int>> seen;
  for (int thread = 0; thread < fragment.threads(); ++thread) {
    for (int element = 0; element < fragment.elements_per_thread(); ++element) {
      const Coordinate at = fragment.layout(thread, element);
      ASSERT_TRUE(at.row < fragment.rows && at.column < fragment.columns);
      seen.emplace(at.row, at.column);
    }
  }
  EXPECT_EQ(std::ssize(seen), fragment.rows * fragment.columns);
}

TEST(Mma, EveryFragmentHoldsEachPositionOnce) {
  for (const MmaRow& row : mma_table()) {
    for (const int n : {row.shape.n, 176, 256}) {
      const auto mma = find_mma(row.family, {row.shape.m, n, row.shape.k}, row.inputs[0], row.inputs[0],
                                row.accumulators[0]);
      ASSERT_EQ(mma.has_value(), n == row.shape.n || row.family == MmaFamily::warpgroup);
      if (!mma) continue;
      SCOPED_TRACE(name(mma->shape));
      expect_each_position_once(mma->a_fragment());
      expect_each_position_once(mma->accumulator_fragment());
      if (row.family == MmaFamily::warp) expect_each_position_once(mma->b_fragment());
    }
  }
}

TEST(Mma, TheWorkedExampleHolds) {
  const auto mma = find_mma(MmaFamily::warp, {16, 8, 16}, Element::bf16, Element::bf16, Element::f32);
  EXPECT_EQ(mma->accumulator_fragment().layout(6, 3), (Coordinate{9, 5}));
  EXPECT_EQ(mma->a_fragment().registers(), 4);
  EXPECT_EQ(mma->b_fragment().registers(), 2);
}

TEST(Layout, ASwizzleIsTheHardwaresExclusiveOrOfAddressBits) {
  for (const int row_bytes : {16, 32, 64, 128}) {
    const Layout layout = swizzle(row_bytes, 64);
    for (int address = 0; address < 64 * row_bytes; ++address) {
      const Coordinate at = layout(address / row_bytes, address % row_bytes);
      ASSERT_EQ(at.row * row_bytes + at.column, address ^ (address >> 3 & (row_bytes - 16)));
    }
  }
}

TEST(Layout, TransposingExchangesEveryCoordinate) {
  const Layout layout = matrix_move_layout(false);
  for (int lane = 0; lane < warp_size; ++lane) {
    EXPECT_EQ(transposed(layout)(lane, 1), (Coordinate{layout(lane, 1).column, layout(lane, 1).row}));
  }
}

TEST(Arch, TakesTheUsualSpellings) {
  for (const char* spelling : {"sm_90a", "SM90A", "90a", "9.0a", "compute_90a"})
    EXPECT_EQ(parse_arch(spelling), sm_90a);
  EXPECT_EQ(error_of([] { parse_arch("sm_80a"); }),
            "'sm_80a' is not an architecture; write one like sm_80, sm_90a or sm_100f");
}

TEST(Arch, SuffixesDecideWhatCarriesOver) {
  EXPECT_TRUE(provides(parse_arch("sm_100"), sm_90));
  EXPECT_FALSE(provides(parse_arch("sm_100a"), sm_90a));
  EXPECT_FALSE(provides(sm_90, sm_90a));
  EXPECT_TRUE(provides(parse_arch("sm_103a"), parse_arch("sm_100f")));
  EXPECT_FALSE(provides(parse_arch("sm_120f"), parse_arch("sm_100f")));
}

TEST(Devices, AreFoundByNameOrArchitecture) {
  EXPECT_EQ(device_named("H100").name, "h100-sxm");
  EXPECT_EQ(device_for(sm_90).multiprocessors, 132);
  EXPECT_EQ(device_for(sm_90).arch, sm_90);
  EXPECT_EQ(error_of([] { device_for({70}); }),
            "unsupported architecture sm_70; Warploom knows sm_75 to sm_121");
}

}  // namespace
}  // namespace warploom

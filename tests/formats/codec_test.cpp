#include "formats/codec.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <random>

#include "expect_error.hpp"
#include "formats/access.hpp"
#include "formats/element.hpp"

namespace warploom {
namespace {

using enum Element;
using enum Rounding;
constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

TEST(Codec, KnowsEachFormatsRange) {
  const struct {
    Element element;
    double largest;
    double of_code_one;
  } cases[] = {{f32, 0x1.fffffep127, 0x1p-149},
               {f16, 65504, 0x1p-24},
               {bf16, 0x1.fep127, 0x1p-133},
               {f8e4m3, 448, 0x1p-9},
               {f8e5m2, 57344, 0x1p-16},
               {f6e2m3, 7.5, 0.125},
               {f6e3m2, 28, 0.0625},
               {f4e2m1, 6, 0.5},
               {f8e8m0, 0x1p127, 0x1p-126},
               {tf32, 0x1.ffcp127, 0},
               {i4, 7, 1},
               {u4, 15, 1},
               {i8, 127, 1},
               {u8, 255, 1},
               {i32, 2147483647, 1}};
  for (const auto& [element, largest, of_code_one] : cases) {
    EXPECT_EQ(largest_finite(element), largest) << name(element);
    EXPECT_EQ(decode(element, 1), of_code_one) << name(element);
  }
  EXPECT_EQ(decode(f8e8m0, 0), 0x1p-127);
  EXPECT_EQ(decode(i4, 8), -8);
  EXPECT_EQ(decode(i32, 0xffffffff), -1);
}

TEST(Codec, EveryNarrowCodeSurvivesTheRoundTrip) {
  for (const ElementInfo& row : element_table()) {
    for (uint64_t code = 0; row.bits <= 16 && code >> row.bits == 0; ++code) {
      const double value = decode(row.element, code);
      if (std::isnan(value)) continue;
      for (const Rounding rounding : {nearest_even, nearest_away, toward_zero, down, up}) {
        ASSERT_EQ(encode(row.element, value, rounding), code) << row.name;
      }
    }
  }
}

TEST(Codec, RoundsBetweenEveryPairOfNeighbours) {
  for (const Element element : {f16, bf16, f8e4m3, f8e5m2, f6e2m3, f6e3m2, f4e2m1}) {
    const uint64_t sign = uint64_t{1} << (bits(element) - 1);
    for (uint64_t code = 0; decode(element, code) < largest_finite(element); ++code) {
      const double low = decode(element, code);
      const double half = (low + decode(element, code + 1)) / 2;
      const std::vector<uint64_t> found{encode(element, half),
                                        encode(element, std::nextafter(half, 0)),
                                        encode(element, std::nextafter(half, infinity)),
                                        encode(element, half, nearest_away),
                                        encode(element, half, toward_zero),
                                        encode(element, half, up),
                                        encode(element, -half, up),
                                        encode(element, -half, down)};
      const std::vector<uint64_t> expected{code + code % 2, code,        code + 1,         code + 1, code,
                                           code + 1,        sign | code, sign | (code + 1)};
      ASSERT_EQ(found, expected) << name(element) << " " << half;
      for (const double value :
           {half, std::nextafter(half, 0), -std::nextafter(half, infinity), half * 1e300}) {
        ASSERT_EQ(encode(f64, rounded(element, value)), encode(f64, decode(element, encode(element, value))))
            << value;
      }
      ASSERT_EQ(spacing(element, half), 2 * (half - low));
    }
  }
}

TEST(Codec, OverflowsAsItsFormatAndModeSay) {
  EXPECT_EQ(encode(f16, 65519.9), 0x7bffU);
  EXPECT_EQ(encode(f16, 65520), 0x7c00U);
  EXPECT_EQ(encode(f16, 1e300, toward_zero), 0x7bffU);
  EXPECT_EQ(encode(f16, -1e9, up), 0xfbffU);
  EXPECT_EQ(encode(f16, -1e9, down), 0xfc00U);
  EXPECT_EQ(encode(f16, -infinity, nearest_even, Overflow::saturate), 0xfbffU);
  EXPECT_EQ(encode(f8e4m3, 464), 0x7eU);
  EXPECT_EQ(encode(f8e4m3, 465), 0x7fU);
  EXPECT_EQ(encode(f8e4m3, 465, nearest_even, Overflow::saturate), 0x7eU);
  EXPECT_EQ(encode(f4e2m1, -infinity), 0xfU);
  EXPECT_EQ(encode(f8e8m0, 0), 0U);
  EXPECT_EQ(encode(f8e8m0, 1.25, up), 128U);
  EXPECT_EQ(encode(i8, -1000), 0x80U);
  EXPECT_EQ(encode(u8, -1), 0U);
  EXPECT_EQ(encode(i8, -2.5), 0xfeU);
  EXPECT_EQ(encode(tf32, 1 + 0x1p-11, nearest_away), 0x3f802000U);
  EXPECT_EQ(encode(bf16, not_a_number), 0x7fffU);
  EXPECT_EQ(encode(i32, not_a_number), 0U);
}

TEST(Codec, AgreesWithTheHostsFloatAndWithTheQuickPaths) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 200'000; ++trial) {
    const double wide = std::ldexp(static_cast<double>(static_cast<int64_t>(random())),
                                   static_cast<int>(random() % 300) - 220);
    ASSERT_EQ(encode(f32, wide), std::bit_cast<uint32_t>(static_cast<float>(wide))) << wide;
    // Clearing low bits makes ties common.
    const auto value =
        std::bit_cast<float>(static_cast<uint32_t>(random()) & (trial % 2 == 0 ? ~0U : ~0xfffU));
    ASSERT_EQ(float_to_f16(value), encode(f16, value)) << value;
    ASSERT_EQ(float_to_bf16(value), encode(bf16, value)) << value;
  }
  for (uint32_t code = 0; code <= UINT16_MAX; ++code) {
    ASSERT_EQ(encode(f32, f16_to_float(code)), encode(f32, decode(f16, code)));
    ASSERT_EQ(encode(f32, bf16_to_float(code)), encode(f32, decode(bf16, code)));
  }
}

TEST(Element, TakesTheUsualSpellingsInAnyCase) {
  EXPECT_EQ(parse_element("BFloat16"), bf16);
  EXPECT_EQ(parse_element("FP16"), f16);
  EXPECT_EQ(parse_element("float8_e4m3fn"), f8e4m3);
  EXPECT_EQ(error_of([] { parse_element("f17"); }),
            "unknown format 'f17'; the formats are f64 f32 tf32 f16 bf16 f8e4m3 f8e5m2 f6e2m3 f6e3m2 f4e2m1 "
            "f8e8m0 i4 u4 "
            "i8 u8 i32");
}

}  // namespace
}  // namespace warploom

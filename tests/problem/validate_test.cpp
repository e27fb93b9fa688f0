#include "problem/validate.hpp"

#include <gtest/gtest.h>

#include <random>
#include <set>

#include "expect_error.hpp"
#include "problem/matrix.hpp"

namespace warploom {
namespace {

constexpr Element f16 = Element::f16;
const Problem sound{4, 8, 16, row_major(f16, 16), column_major(f16, 16), row_major(f16, 8)};

template <typename Kind = InputError>
std::string refusal(void (*edit)(Problem&)) {
  Problem problem = sound;
  edit(problem);
  return error_of<Kind>([&] { validate(problem); });
}

TEST(Validate, NamesTheRuleAndTheValues) {
  EXPECT_EQ(refusal([](Problem& p) { p.n = -1; }), "N cannot be negative, got -1");
  EXPECT_EQ(refusal<LimitError>([](Problem& p) { p.k = int64_t{1} << 31; }),
            "K can be at most 2147483647, got 2147483648");
  EXPECT_EQ(refusal([](Problem& p) { p.b.alignment = 1; }),
            "b's alignment must be a power of two, and at least the 2 bytes of one f16, got 1");
  EXPECT_EQ(refusal([](Problem& p) { p.d.row_stride = 7; }),
            "the output overlaps itself: it is 4 x 8 with strides of 7 and 1");
  EXPECT_EQ(
      refusal<LimitError>([](Problem& p) { p.a.row_stride = INT64_MIN; }),
      "a matrix can span at most 2^48 bytes, but a is 4 x 16 with strides of -9223372036854775808 and 1");
  EXPECT_EQ(refusal([](Problem& p) { p.a.row_stride = 0, p.d.column_stride = -1, p.k = 0; }), "(no error)");
}

TEST(Validate, ChecksAddresses) {
  alignas(16) static char memory[1024] = {};
  const auto check = [](const void* a, const void* b, void* d) {
    return error_of([=] { OperandRules(sound, 0).check({a, b, d}); });
  };
  EXPECT_EQ(check(memory, memory, memory + 256), "(no error)");
  EXPECT_EQ(check(memory, nullptr, memory + 256), "b's address is null");
  EXPECT_EQ(check(memory, memory, memory + 240), "the output overlaps the input b");
  EXPECT_TRUE(check(memory + 2, memory, memory + 256)
                  .starts_with("the problem says that a is aligned to 16 bytes, but"));
}

std::set<int64_t> indices(const Matrix& matrix, int64_t origin) {
  std::set<int64_t> all;
  for (int64_t row = 0; row < matrix.rows; ++row) {
    for (int64_t column = 0; column < matrix.columns; ++column)
      all.insert(origin + matrix.index(row, column));
  }
  return all;
}

TEST(Matrix, FindsOverlapsAsEnumerationDoes) {
  std::mt19937 random(1);
  const auto between = [&](int least, int most) {
    return int64_t{std::uniform_int_distribution(least, most)(random)};
  };
  const auto any_matrix = [&](bool has_unit_stride) {
    const Matrix matrix{
        between(0, 4), between(0, 4), {f16, between(-7, 7), has_unit_stride ? 1 : between(-7, 7)}};
    return between(0, 1) == 0 ? matrix : matrix.transposed();
  };
  static const uint16_t memory[256] = {};
  for (int trial = 0; trial < 20'000; ++trial) {
    const bool has_unit_stride = trial % 2 == 0;
    const Matrix first = any_matrix(has_unit_stride);
    const Matrix second = any_matrix(has_unit_stride);
    const int64_t offset = between(-12, 12);
    std::set<int64_t> of_first = indices(first, 0);
    std::set<int64_t> of_second = indices(second, offset);
    ASSERT_EQ(first.overlaps_itself(), std::ssize(of_first) < first.rows * first.columns) << trial;
    if (!first.empty()) {
      ASSERT_EQ(first.footprint().first_byte, 2 * *of_first.begin());
      ASSERT_EQ(first.footprint().bytes, 2 * (*of_first.rbegin() - *of_first.begin() + 1));
    }
    // What a merge leaves behind is in both.
    of_first.merge(of_second);
    ASSERT_EQ(overlap(first, memory + 128, second, memory + 128 + offset), !of_second.empty()) << trial;
  }
}

}  // namespace
}  // namespace warploom

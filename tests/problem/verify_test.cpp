#include "problem/verify.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "problem/random_data.hpp"

namespace warploom {
namespace {

using enum Element;

/// A product summed in f32 by the plainest loop, for the verifier to judge.
struct Product {
  Problem problem;
  GuardedMatrix a{matrix_a(problem)};
  GuardedMatrix b{matrix_b(problem)};
  GuardedMatrix d{matrix_d(problem)};

  Product(int64_t m, int64_t n, int64_t k, Element input, Element output)
      : problem{m, n, k, row_major(input, k + 3), column_major(input, k), row_major(output, n + 1)} {}

  void fill(bool exact, uint64_t seed) {
    if (exact) return fill_exact(a, b, seed);
    fill_normal(a, seed);
    fill_normal(b, ~seed);
  }

  /// Leaves out `dropped` values of k from the middle.
  void compute(int64_t dropped = 0) {
    for (int64_t row = 0; row < problem.m; ++row) {
      for (int64_t column = 0; column < problem.n; ++column) {
        float sum = 0;
        for (int64_t k = 0; k < problem.k; ++k) {
          if (k >= problem.k / 2 && k < problem.k / 2 + dropped) continue;
          sum += static_cast<float>(a.view().at(row, k) * b.view().at(k, column));
        }
        set(d, row, column, sum);
      }
    }
  }

  static void set(GuardedMatrix& matrix, int64_t row, int64_t column, float value) {
    matrix.store_run(0, row, column, true, {&value, 1});
  }

  /// "row,column" of the first wrong element.
  std::string verdict(const VerifyOptions& options = {}) const {
    const auto mismatch = verify(problem, {a.data(), b.data(), d.data()}, options);
    return mismatch ? std::to_string(mismatch->row) + "," + std::to_string(mismatch->column) : "right";
  }
};

TEST(Verify, AcceptsRightProductsAndFindsTheFirstWrongElement) {
  for (const bool exact : {false, true}) {
    for (const Element output : {bf16, f16, f32}) {
      Product product(131, 135, 19, output == f16 ? f16 : bf16, output);
      product.fill(exact, 1);
      EXPECT_EQ(product.verdict({.exact = exact}), "0,0") << "poison is no result";
      product.compute();
      EXPECT_EQ(product.verdict({.exact = exact}), "right");
      Product::set(product.d, 70, 3, 1000);
      Product::set(product.d, 69, 134, static_cast<float>(product.d.view().at(69, 134) * 1.02 + 0.01));
      EXPECT_EQ(product.verdict({.exact = exact}), "69,134");
    }
  }
}

TEST(Verify, ExactDataCatchesADroppedStepThatTheBoundLetsPass) {
  for (const auto& [m, n] : {std::pair{1, 8}, std::pair{6, 2}}) {
    for (const Element element : {bf16, f16}) {
      Product product(m, n, 16384, element, element);
      product.fill(false, 2);
      product.compute(16);
      EXPECT_EQ(product.verdict(), "right");
      product.fill(true, 2);
      product.compute();
      EXPECT_EQ(product.verdict({.exact = true}), "right");
      product.compute(16);
      EXPECT_NE(product.verdict({.exact = true}), "right");
    }
  }
}

TEST(Verify, ProjectionsFindOneWrongElementOutsideTheSample) {
  Product product(600, 500, 3, bf16, bf16);
  const VerifyOptions sampled{.exact = true, .most_products_in_full = 0};
  product.fill(true, 3);
  product.compute();
  EXPECT_EQ(product.verdict(sampled), "right");
  for (int row = 310; row > 300; --row) {
    Product::set(product.d, row, row - 99, static_cast<float>(product.d.view().at(row, row - 99) + 0.25));
    EXPECT_EQ(product.verdict(sampled), std::to_string(row) + "," + std::to_string(row - 99));
  }

  product.fill(false, 3);
  product.compute();
  EXPECT_EQ(product.verdict({.most_products_in_full = 0}), "right");
  Product::set(product.d, 301, 202, std::numeric_limits<float>::quiet_NaN());
  EXPECT_EQ(product.verdict({.most_products_in_full = 0}), "301,202");
}

TEST(Verify, WantsNanAndInfinityWhereTheReferenceHasThem) {
  Product product(4, 3, 5, f16, f16);
  product.fill(false, 4);
  Product::set(product.a, 0, 1, std::numeric_limits<float>::infinity());
  Product::set(product.a, 1, 1, std::numeric_limits<float>::quiet_NaN());
  Product::set(product.a, 2, 2, 60000);
  Product::set(product.b, 2, 0, 100);
  product.compute();
  ASSERT_TRUE(std::isinf(product.d.view().at(2, 0)));
  EXPECT_EQ(product.verdict(), "right");
  for (const int row : {2, 1, 0}) {
    Product::set(product.d, row, 0, 65504);
    EXPECT_EQ(product.verdict(), std::to_string(row) + ",0");
  }
}

TEST(Verify, AnEmptySumIsZero) {
  Product product(2, 2, 0, bf16, f32);
  product.compute();
  EXPECT_EQ(product.verdict(), "right");
  Product::set(product.d, 1, 1, 1e-30F);
  EXPECT_EQ(product.verdict(), "1,1");
}

TEST(GuardedMatrix, IsNoMoreAlignedThanItSaysAndShowsStrayWrites) {
  const GuardedMatrix matrix({2, 3, {f16, -4, 1, 4}});
  EXPECT_EQ(reinterpret_cast<uintptr_t>(matrix.data()) % 8, 4U);
  for (const int offset : {-8, -3, 0, 5}) matrix.data()[offset] = {};
  EXPECT_EQ(matrix.first_stray_write(), std::nullopt);
  for (const int offset : {6, -1, -9}) {
    matrix.data()[offset] = {};
    EXPECT_EQ(matrix.first_stray_write(), offset);
  }
}

TEST(RandomData, IsNormalAndTheSameInEveryLayout) {
  GuardedMatrix by_rows({100, 2000, row_major(f32, 2000)});
  GuardedMatrix by_columns({100, 2000, column_major(f32, 101)});
  fill_normal(by_rows, 5);
  fill_normal(by_columns, 5);
  double sum = 0;
  double squares = 0;
  for (int index = 0; index < 200'000; ++index) {
    const double value = by_rows.view().at(index / 2000, index % 2000);
    ASSERT_EQ(value, by_columns.view().at(index / 2000, index % 2000));
    sum += value;
    squares += value * value;
  }
  EXPECT_NEAR(sum / 200'000, 0, 0.01);
  EXPECT_NEAR(squares / 200'000, 1, 0.01);
}

}  // namespace
}  // namespace warploom

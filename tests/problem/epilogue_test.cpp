#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <utility>

#include "expect_error.hpp"
#include "problem/validate.hpp"
#include "problem/verify.hpp"

namespace warploom {
namespace {

using enum Element;

/// Its product is [[1, 2, 3, 4], [-2, -4, -6, -8]].
Problem small_problem(std::string_view epilogue) {
  Problem problem{2, 4, 1, row_major(f32, 1), row_major(f32, 4), {}, 1, Epilogue(epilogue)};
  problem.d = row_major(f32, d_sizes(problem).columns);
  return problem;
}

alignas(16) constexpr float a[] = {1, -2};
alignas(16) constexpr float b[] = {1, 2, 3, 4};

TEST(Epilogue, PutsACaretUnderEachMistake) {
  const struct {
    std::string text;
    size_t column;
    std::string message;
  } cases[] = {
      {"", 0, "the epilogue has no result; end it with an expression, or assign to d"},
      {"acc +", 5, "expected a value, but the epilogue ends"},
      {"2 acc", 2, "expected an operator, got 'a'"},
      {"gelu(acc + 1", 4, "this '(' is never closed"},
      {"acc)", 3, "expected an operator, got ')'"},
      {"acc \xe2\x88\x92 1", 4, "expected an operator, got a character that is not printable ASCII"},
      {"acc ** 2", 4, "there is no power; write x * x"},
      {"acc * 1e39", 6, "this number is outside f32's range"},
      {"clamp(acc, 0)", 0, "clamp takes 3 arguments, got 2"},
      {"1 + 2", 0, "this output does not use acc, the product"},
      {"acc; acc", 5, "this is a second result; give it a name, as in: out NAME = ..."},
      {"x = acc; acc", 0, "'x' is never used; to make it an output, write: out x = ..."},
      {"x = x + acc; x", 0, "'x' already has a meaning, and a name can have only one"},
      {"acc - row_max(acc)", 4,
       "a reduction ends only after the last tile, so nothing more can be computed from it"},
      {"swiglu(acc) + acc", 12,
       "one side has the product's N columns, and the other N / 2 from pairing them"},
      {"1 + swiglu(up(acc))", 4, "these columns are already paired"},
      {"gate(acc) * odd(acc)", 12, "an epilogue pairs its columns in halves or interleaved, not both"},
      {"acc + bais", 6, "unknown name 'bais'; the operands are acc, bias"},
      {"acc + bias", 6,
       "'bias' is [2], which does not broadcast to [2, 4]; for one value in each row, reshape it to [2, 1]"},
      {"out x = acc; swiglu(acc) + bias", 4, "there is no array for this output"},
  };
  for (const auto& each : cases) {
    const std::string message = error_of([&] {
      Problem problem = small_problem(each.text);
      problem.inputs = {{"bias", f32, {2}}};
      validate(problem);
    });
    EXPECT_EQ(message, "epilogue: " + each.message + "\n  " + each.text + "\n  " +
                           std::string(each.column, ' ') + "^");
  }
  EXPECT_TRUE(error_of([] { Epilogue("x = acc\nsoftmax(x)"); }).ends_with(" col_min\n  softmax(x)\n  ^"));
}

TEST(Epilogue, HoldsItsArraysToTheirShapesAndNames) {
  Problem problem = small_problem("out total = col_sum(acc); swiglu(acc)");
  EXPECT_EQ(output_shape(problem, "total"), std::vector<int64_t>{4});
  problem.outputs = {{"total", f32, {2}}};
  EXPECT_TRUE(error_of([&] {
                validate(problem);
              }).starts_with("epilogue: this output is [4], but the array for it is [2]\n"));
  problem.outputs = {{"total", f32, {1, 4}}};
  problem.scalars = {"alpha"};
  EXPECT_EQ(error_of([&] { validate(problem); }), "the epilogue does not read the operand 'alpha'");
  problem.n = 5;
  problem.outputs = {{"total", f32, {5}}};
  EXPECT_TRUE(error_of([&] {
                validate(problem);
              }).starts_with("epilogue: pairing the columns needs an even N, got 5\n"));
}

TEST(Epilogue, RefusesWhatIsPastItsLimits) {
  std::string chain = "acc";
  for (int i = 0; i < 40; ++i) chain += " + 1";
  EXPECT_EQ(error_of<LimitError>([&] { validate(small_problem(chain)); }),
            "an epilogue can have at most 64 values and operations");
  EXPECT_THROW(Epilogue(std::string(10'000, '(')), LimitError);
  EXPECT_THROW(Epilogue(std::string(100'000, ' ')), LimitError);
}

TEST(Epilogue, TextAndOperatorsMakeOneTree) {
  using namespace expressions;
  const Expression x = acc() * -0.5 + operand("bias");
  const Epilogue built(x * sigmoid(x) - (1 - operand("c")), {{"peak", row_max(abs(x))}});
  EXPECT_EQ(
      built.text(),
      "_part1 = acc * -0.5 + bias; out peak = row_max(abs(_part1)); _part1 * sigmoid(_part1) - (1 - c)");
  const Epilogue typed(
      "y = (acc*2.f + bias)  # scaled\r\nd = y*Sigmoid(y) -\n (3 - c)\nout peak = row_max(abs(y));");
  EXPECT_EQ(built.structure(), typed.structure());
  EXPECT_THROW(operand("x); evil("), InputError);
}

TEST(Epilogue, KeepsItsStructureFromReleaseToRelease) {
  EXPECT_EQ(Epilogue("out s = col_sum(acc); swiglu(2 * acc)").structure(),
            "#;acc;multiply(0,1);half0(2);silu(3,3);half1(2);multiply(4,5);d=(6);s=col_sum(1);");
}

TEST(Epilogue, AnyTextParsesOrGetsAnInputError) {
  const char* pieces[] = {"acc", "x", "d", "out ", "=",  ";", "\n",      "(",    ")",        ",",    "+",
                          "-",   "*", "1", ".",    "e9", "#", "swiglu(", "min(", "row_sum(", "odd(", "\xff"};
  std::mt19937 random(1);
  int parsed = 0;
  for (int trial = 0; trial < 20'000; ++trial) {
    std::string text = trial % 2 == 0 ? "acc" : "";
    for (auto count = random() % 8; count > 0; --count) text += pieces[random() % std::size(pieces)];
    parsed += error_of([&] { validate(small_problem(text)); }) == "(no error)" ? 1 : 0;
  }
  EXPECT_GT(parsed, 1000);
}

float silu(float x) { return x / (1 + std::exp(-x)); }

// The kernels and the reference read one flattened program, so these results are worked out by hand.
TEST(EpilogueReference, AcceptsHandWorkedResultsAndNoOthers) {
  const struct {
    const char* text;
    std::vector<float> d;
    std::vector<float> second;
  } cases[] = {
      {"alpha * acc + row - column / 2", {8, 21, 34, 47, -6, -2, 2, 6}},
      {"clamp(-acc, -2, 5) + relu(acc)", {0, 0, 1, 2, 2, 4, 5, 5}},
      {"gate(acc + row) - 2 * up(acc)", {5, 14, 20, 32}},
      {"even(acc) * 10 + odd(acc * row) + column", {60, 200, -80, -360}},
      {"swiglu(acc)", {silu(1) * 3, silu(2) * 4, silu(-2) * -6, silu(-4) * -8}},
      {"out second = acc + row; odd(second)", {22, 44, 16, 32}, {11, 22, 33, 44, 8, 16, 24, 32}},
      {"out second = row_mean(acc); up(acc)", {3, 4, -6, -8}, {2.5, -5}},
      {"out second = col_max(abs(acc)); even(acc)", {1, 3, -2, -6}, {2, 4, 6, 8}},
      {"out second = col_sum(acc); row_min(acc)", {1, -8}, {-1, -2, -3, -4}},
      {"row_max(gelu(acc / 4))", {0.8413447F, -0.0455003F}},
      {"col_min(gelu_tanh(acc / 4) + tanh(0 * acc) + exp(acc * 0) - 2 * sigmoid(0 * acc))",
       {-0.1542860F, -0.1588080F, -0.1004284F, -0.0454023F}},
  };
  static constexpr float row[] = {10, 20, 30, 40};
  static constexpr float column[] = {10, 20};
  for (auto each : cases) {
    Problem problem = small_problem(each.text);
    Operands operands{a, b, each.d.data()};
    for (const std::string& name : problem.epilogue.operand_names()) {
      if (name == "alpha") {
        problem.scalars = {name};
        operands.scalars = {3};
      } else {
        problem.inputs.push_back(
            {name, f32, name == "row" ? std::vector<int64_t>{4} : std::vector<int64_t>{2, 1}});
        operands.inputs.push_back(name == "row" ? row : column);
      }
    }
    if (!each.second.empty()) {
      problem.outputs = {{"second", f32, output_shape(problem, "second")}};
      operands.outputs = {each.second.data()};
    }
    validate(problem);
    for (const double most_in_full : {1e9, 0.0}) {
      const VerifyOptions options{.exact = true, .most_products_in_full = most_in_full};
      EXPECT_FALSE(verify(problem, operands, options)) << each.text;
      for (std::vector<float>* output : {&each.d, &each.second}) {
        for (float& value : *output) {
          const float right = std::exchange(value, value + 1e-4F * (1 + std::abs(value)));
          const auto mismatch = verify(problem, operands, options);
          EXPECT_TRUE(mismatch && mismatch->found == value) << each.text << ": " << right;
          value = right;
        }
      }
    }
  }
}

TEST(OperandRules, LetAnOutputBeExactlyAnInputOfTheEpilogue) {
  Problem problem = small_problem("acc + skip");
  problem.inputs = {{"skip", f32, {2, 4}}};
  alignas(16) float d[12] = {};
  const auto check = [&](const Operands& operands) {
    return error_of([&] { OperandRules(problem, 0).check(operands); });
  };
  EXPECT_EQ(check({a, b, d, nullptr, {d}}), "(no error)");
  EXPECT_EQ(check({a, b, d}), "the epilogue takes 1 inputs, 0 outputs and 0 scalars, got 0, 0 and 0");
  const std::string refusal = "the output overlaps the input skip, and is not exactly the same array";
  EXPECT_EQ(check({a, b, d, nullptr, {d + 4}}), refusal);
  problem.inputs = {{"skip", f32, {4}}};
  EXPECT_EQ(check({a, b, d, nullptr, {d}}), refusal);
}

}  // namespace
}  // namespace warploom

#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// What is done to a product's f32 sums before they are written. These two are the same epilogue:
//
//   Epilogue("gelu(0.5 * acc + bias) + skip")
//
//   using namespace warploom::expressions;
//   Epilogue(gelu(0.5 * acc() + operand("bias")) + operand("skip"))
//
// docs/epilogues.md has the language.

namespace warploom {

namespace expressions {

/// A part of an epilogue. It is immutable, and one that is used twice is computed once.
class Expression {
 public:
  Expression(double literal);

  /// Any function of the language, by its name.
  static Expression call(std::string_view function, std::vector<Expression> arguments);

  struct Node;
  explicit Expression(std::shared_ptr<const Node> node) : node_(std::move(node)) {}
  const Node& node() const { return *node_; }

 private:
  std::shared_ptr<const Node> node_;
};

/// The product's element.
Expression acc();
/// One of the problem's `inputs` or `scalars`.
Expression operand(std::string_view name);

Expression operator+(const Expression& x, const Expression& y);
Expression operator-(const Expression& x, const Expression& y);
Expression operator*(const Expression& x, const Expression& y);
Expression operator/(const Expression& x, const Expression& y);
Expression operator-(const Expression& x);

inline Expression min(const Expression& x, const Expression& y) { return Expression::call("min", {x, y}); }
inline Expression max(const Expression& x, const Expression& y) { return Expression::call("max", {x, y}); }
inline Expression clamp(const Expression& x, const Expression& least, const Expression& most) {
  return Expression::call("clamp", {x, least, most});
}

// clang-format off
#define WARPLOOM_UNARY(name) inline Expression name(const Expression& x) { return Expression::call(#name, {x}); }
WARPLOOM_UNARY(abs) WARPLOOM_UNARY(relu) WARPLOOM_UNARY(gelu) WARPLOOM_UNARY(gelu_tanh) WARPLOOM_UNARY(silu)
WARPLOOM_UNARY(sigmoid) WARPLOOM_UNARY(tanh) WARPLOOM_UNARY(exp)
WARPLOOM_UNARY(gate) WARPLOOM_UNARY(up) WARPLOOM_UNARY(swiglu) WARPLOOM_UNARY(geglu)
WARPLOOM_UNARY(even) WARPLOOM_UNARY(odd) WARPLOOM_UNARY(swiglu_interleaved) WARPLOOM_UNARY(geglu_interleaved)
WARPLOOM_UNARY(row_sum) WARPLOOM_UNARY(row_mean) WARPLOOM_UNARY(row_max) WARPLOOM_UNARY(row_min)
WARPLOOM_UNARY(col_sum) WARPLOOM_UNARY(col_mean) WARPLOOM_UNARY(col_max) WARPLOOM_UNARY(col_min)
#undef WARPLOOM_UNARY
// clang-format on

}  // namespace expressions

/// A parsed epilogue. Copies are cheap. Both constructors throw an InputError with a caret under the mistake.
class Epilogue {
 public:
  /// None: D is the product.
  Epilogue() = default;
  explicit Epilogue(std::string_view text);
  /// `outputs` are written as well as D, each under its name.
  explicit Epilogue(const expressions::Expression& d,
                    const std::vector<std::pair<std::string, expressions::Expression>>& outputs = {});

  explicit operator bool() const { return tree_ != nullptr; }
  std::string_view text() const;

  /// What it reads beside `acc`, in the order of first use. Each is one of the problem's `inputs` or
  /// `scalars`.
  std::span<const std::string> operand_names() const;
  /// What it writes beside D. Each is one of the problem's `outputs`.
  std::span<const std::string> output_names() const;

  /// The same for all epilogues that differ only in spelling or in their numbers, and in every release.
  std::string structure() const;

  bool operator==(const Epilogue& other) const { return tree_ == other.tree_ || text() == other.text(); }

  struct Tree;
  /// That of `acc`, if there is no epilogue.
  const Tree& tree() const;

 private:
  std::shared_ptr<const Tree> tree_;
};

}  // namespace warploom

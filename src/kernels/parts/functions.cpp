#include "kernels/parts/functions.hpp"

#include <initializer_list>
#include <numbers>

#include "support/fail.hpp"

namespace warploom::kernels {
namespace {

using ir::Value;

constexpr double log2_e = std::numbers::log2e;

Value number(Value beside, double value) { return beside.builder().f32(static_cast<float>(value)); }

/// The coefficients come highest power first.
Value polynomial(Value x, std::initializer_list<double> coefficients) {
  Value result = number(x, *coefficients.begin());
  for (const double* next = coefficients.begin() + 1; next != coefficients.end(); ++next)
    result = fma(result, x, number(x, *next));
  return result;
}

/// 1 / (1 + 2^x).
Value logistic(Value x) { return approximate_reciprocal(approximate_exp2(x) + 1); }

Value sigmoid(Value x) { return logistic(x * number(x, -log2_e)); }

Value tanh(Value x) {
  // Near zero the difference would cancel, and the series is exact to f32.
  const Value series = x * polynomial(x * x, {-17.0 / 315, 2.0 / 15, -1.0 / 3, 1});
  return select(abs(x) < number(x, 0.15), series,
                fma(logistic(x * number(x, 2 * log2_e)), number(x, -2), number(x, 1)));
}

/// x (1 + tanh u) / 2 is x sigmoid(2 u), which does not cancel for negative x.
Value gelu_tanh(Value x) {
  constexpr double scale = -2 * log2_e * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return x * logistic(x * polynomial(x * x, {scale * 0.044715, scale}));
}

Value gelu(Value x) {
  // A fit of log2 of the normal distribution's tail. It falls for all |x|, and its power of two is within
  // 4e-8.
  const Value tail =
      approximate_exp2(polynomial(abs(x), {-1.69346629e-06, 2.60728521e-05, -0.000125346865, -0.000276233681,
                                           0.00723237917, -0.05260152, -0.459178358, -1.15110791, -1}));
  return x * select(x < 0, tail, number(x, 1) - tail);
}

}  // namespace

Value apply(Function function, Value x, Value y) {
  switch (function) {
    case Function::add: return x + y;
    case Function::subtract: return x - y;
    case Function::multiply: return x * y;
    case Function::divide: return approximate_div(x, y);
    case Function::min: return min(x, y);
    case Function::max: return max(x, y);
    case Function::negate: return -x;
    case Function::gelu: return gelu(x);
    case Function::gelu_tanh: return gelu_tanh(x);
    case Function::silu: return x * sigmoid(x);
    case Function::sigmoid: return sigmoid(x);
    case Function::tanh: return tanh(x);
    case Function::exp: return approximate_exp2(x * number(x, log2_e));
    case Function::sum:
    case Function::input:
    case Function::scalar: break;
  }
  bug("a leaf of an epilogue is applied as a function");
}

}  // namespace warploom::kernels

#include "problem/estimate.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "formats/access.hpp"
#include "problem/reference.hpp"
#include "support/fail.hpp"

namespace warploom {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double largest_f32 = std::numeric_limits<float>::max();
/// The approximate instructions flush what is smaller.
constexpr double least_normal_f32 = std::numeric_limits<float>::min();

/// Adds the error of one operation: `relative` to the result, which is half an ulp for IEEE's own.
Estimate in_f32(double value, double error, double relative = 0x1p-24) {
  if (!std::isfinite(value)) return {value, std::isinf(error) ? infinity : 0};
  const double size = std::abs(value);
  if (error == 0 && relative == 0x1p-24 && size <= largest_f32 && static_cast<float>(value) == value)
    return {value, 0};
  error += relative * (size + error) + least_normal_f32;
  if (size + error <= largest_f32) return {value, error};
  return size - error > largest_f32 ? Estimate{value * infinity, 0} : Estimate{value, infinity};
}

bool may_be_zero_or_not(const Estimate& x) { return x.error > 0 && std::abs(x.value) <= x.error; }

Estimate multiply(const Estimate& x, const Estimate& y) {
  const double value = x.value * y.value;
  if (!std::isfinite(value)) return {value, may_be_zero_or_not(x) || may_be_zero_or_not(y) ? infinity : 0};
  return in_f32(value, std::abs(x.value) * y.error + std::abs(y.value) * x.error + x.error * y.error);
}

Estimate divide(const Estimate& x, const Estimate& y) {
  const double value = x.value / y.value;
  if (may_be_zero_or_not(y) || (y.value == 0 && may_be_zero_or_not(x))) return {value, infinity};
  if (!std::isfinite(value) || std::isinf(y.value)) return {value, 0};
  return in_f32(value, (x.error + std::abs(value) * y.error) / (std::abs(y.value) - y.error), 0x1p-22);
}

Estimate greater(const Estimate& x, const Estimate& y) {
  if (std::isnan(x.value) || std::isnan(y.value)) return {x.value + y.value, 0};
  const auto [low, high] = x.value < y.value ? std::pair(x, y) : std::pair(y, x);
  return low.value + low.error <= high.value - high.error ? high
                                                          : Estimate{high.value, std::max(x.error, y.error)};
}

Estimate negated(const Estimate& x) { return {-x.value, x.error}; }

Estimate lesser(const Estimate& x, const Estimate& y) { return negated(greater(negated(x), negated(y))); }

Estimate exponential(const Estimate& x) {
  // Past 100, either way, it has left f32's range.
  if (x.value - x.error > 100) return {infinity, 0};
  if (x.value + x.error < -100) return {0, least_normal_f32};
  const double value = std::exp(x.value);
  if (x.value + x.error > 200) return {value, infinity};
  // The change of base rounds the argument.
  const double spread = x.error + 0x1p-23 * std::abs(x.value);
  return in_f32(value, std::exp(x.value + spread) - value, 0x1p-20);
}

/// A function built on `ex2.approx` and `rcp.approx`, whose slope is at most `steepest`.
Estimate activation(double value, const Estimate& x, double steepest) {
  // x times a factor that tends to 0: the formula gives NaN there, and the limit 0.
  if (x.value == -infinity && std::isnan(value)) return {value, infinity};
  const double size = std::isfinite(x.value) ? std::abs(x.value) : 0;
  return in_f32(value, steepest * x.error + 0x1p-22 * std::max(1.0, size), 0x1p-20);
}

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

Estimate estimate_bounded_step(Function function, const Estimate& x, const Estimate& y) {
  const double v = x.value;
  switch (function) {
    case Function::add: return in_f32(v + y.value, x.error + y.error);
    case Function::subtract: return in_f32(v - y.value, x.error + y.error);
    case Function::multiply: return multiply(x, y);
    case Function::divide: return divide(x, y);
    case Function::min: return lesser(x, y);
    case Function::max: return greater(x, y);
    case Function::negate: return negated(x);
    case Function::gelu: return activation(v / 2 * std::erfc(-v / std::numbers::sqrt2), x, 1.13);
    case Function::gelu_tanh:
      return activation(v * sigmoid(2 * std::sqrt(2 / std::numbers::pi) * (v + 0.044715 * v * v * v)), x,
                        1.13);
    case Function::silu: return activation(v * sigmoid(v), x, 1.1);
    case Function::sigmoid: return activation(sigmoid(v), x, 0.25);
    case Function::tanh: return activation(std::tanh(v), x, 1);
    case Function::exp: return exponential(x);
    case Function::sum:
    case Function::input:
    case Function::scalar: break;
  }
  bug("an estimated step has operands");
}

}  // namespace

Estimate estimate_sum(double sum, int64_t k, double magnitude) {
  if (!std::isfinite(sum)) return {sum, 0};
  // A partial sum may leave f32's range, though the whole is inside it.
  return {sum, magnitude > largest_f32 ? infinity : summation_error(k, magnitude)};
}

Estimate estimate_step(Function function, Estimate x, Estimate y) {
  if (function >= Function::negate) y = x;
  Estimate result = estimate_bounded_step(function, x, y);
  if (std::isinf(x.error) || std::isinf(y.error)) result.error = infinity;
  return result;
}

void ReductionEstimate::add(Reduction reduction, Estimate term) {
  ReductionEstimate one;
  one.total_ = term;
  one.magnitude_ = std::abs(term.value) + term.error;
  one.count_ = 1;
  merge(reduction, one);
}

void ReductionEstimate::merge(Reduction reduction, const ReductionEstimate& other) {
  if (count_ == 0) {
    total_ = other.total_;
  } else if (reduction == Reduction::max || reduction == Reduction::min) {
    total_ = estimate_step(reduction == Reduction::max ? Function::max : Function::min, total_, other.total_);
  } else {
    total_ = {total_.value + other.total_.value, total_.error + other.total_.error};
  }
  magnitude_ += other.magnitude_;
  count_ += other.count_;
}

Estimate ReductionEstimate::result(Reduction reduction) const {
  if (reduction == Reduction::max || reduction == Reduction::min) return total_;
  const auto count = static_cast<double>(count_);
  const bool may_overflow = std::isfinite(total_.value) && magnitude_ > largest_f32;
  const double rounding = std::isfinite(total_.value) ? count * 0x1p-24 * magnitude_ : 0;
  const Estimate sum = in_f32(total_.value, may_overflow ? infinity : total_.error + rounding);
  return reduction == Reduction::sum ? sum : estimate_step(Function::divide, sum, {count, 0});
}

bool admits(const Estimate& estimate, double found, Element format) {
  const auto [value, error] = estimate;
  if (std::isinf(error)) return true;
  if (std::isnan(value)) return std::isnan(found);
  if (std::isinf(value)) return found == value;
  if (std::abs(found - value) <= error) return true;
  // Rounding is monotonic, so the ends of the interval round to the least and the greatest right result.
  return rounded(format, value - error) <= found && found <= rounded(format, value + error);
}

}  // namespace warploom

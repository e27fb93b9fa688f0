#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

// Pieces of a GPU's floating-point arithmetic. None has a branch, so loops over them vectorise.

namespace warploom::emulator {

inline uint32_t bits_of(float value) { return std::bit_cast<uint32_t>(value); }
inline uint64_t bits_of(double value) { return std::bit_cast<uint64_t>(value); }
inline float as_float(uint32_t bits) { return std::bit_cast<float>(bits); }
inline double as_double(uint64_t bits) { return std::bit_cast<double>(bits); }

/// f32 arithmetic has one NaN, whatever its inputs were.
inline constexpr uint32_t canonical_nan = 0x7fffffff;

inline float canonical(float value) { return as_float(std::isnan(value) ? canonical_nan : bits_of(value)); }

/// What the hardware makes of a result that may be NaN. f64 passes on the first NaN among `inputs`.
template <typename... Inputs>
float settled(float result, Inputs... /*inputs*/) {
  return canonical(result);
}

template <typename... Inputs>
double settled(double result, Inputs... inputs) {
  constexpr uint64_t quiet_bit = uint64_t{1} << 51;
  uint64_t nan = 0;
  ((nan = nan == 0 && std::isnan(inputs) ? bits_of(inputs) | quiet_bit : nan), ...);
  return as_double(!std::isnan(result) ? bits_of(result) : nan != 0 ? nan : 0xfff8'0000'0000'0000);
}

/// `.ftz`
inline float flushed(float value) {
  const uint32_t bits = bits_of(value);
  return as_float((bits & 0x7f800000) == 0 ? bits & 0x80000000 : bits);
}

/// `.sat`, under which NaN becomes zero.
template <typename Real>
Real saturated(Real value) {
  const Real positive = value > 0 ? value : Real{0};
  return positive < 1 ? positive : Real{1};
}

/// The larger or the smaller. -0 is less than +0, and a NaN gives way to a number.
template <bool Largest, typename Real>
Real extreme(Real a, Real b) {
  const auto tie = std::bit_cast<Real>(Largest ? bits_of(a) & bits_of(b) : bits_of(a) | bits_of(b));
  return a == b ? tie : std::isnan(b) || (Largest ? a > b : a < b) ? a : b;
}

inline float truncated_to_float(double value) {
  const auto nearest = static_cast<float>(value);
  return as_float(bits_of(nearest) - static_cast<uint32_t>(std::fabs(nearest) > std::fabs(value)));
}

/// Truncates, and sets the last bit if that lost anything. Rounding this to a narrower format gives what
/// rounding `value` would.
inline float rounded_to_odd(double value) {
  const float truncated = truncated_to_float(value);
  return as_float(bits_of(truncated) | static_cast<uint32_t>(std::fabs(truncated) < std::fabs(value)));
}

}  // namespace warploom::emulator

#pragma once

#include <cmath>
#include <cstring>

#include "formats/codec.hpp"

// `decode` and `encode` for whole arrays. The format is looked at once, and the common ones are then inline.

namespace warploom {

/// A float that rounds to every narrower format as `value` does: where it is inexact, its last bit is set, so
/// that a second rounding sees no false tie.
inline float rounded_to_odd(double value) {
  const auto nearest = static_cast<float>(value);
  const uint32_t toward_zero =
      std::bit_cast<uint32_t>(nearest) - (std::abs(nearest) > std::abs(value) ? 1 : 0);
  return std::bit_cast<float>(toward_zero | (nearest != value ? 1 : 0));
}

inline float rounded_to_odd(float value) { return value; }

/// The nearest value of that format.
inline double rounded(Element element, double value) {
  switch (element) {
    case Element::bf16: return bf16_to_float(float_to_bf16(rounded_to_odd(value)));
    case Element::f16: return f16_to_float(float_to_f16(rounded_to_odd(value)));
    case Element::f32: return static_cast<float>(value);
    default: return decode(element, encode(element, value));
  }
}

/// Calls `action` with a function from an index to that element's value.
template <typename Action>
void with_reader(Element element, const std::byte* data, Action&& action) {
  const auto load = [data](int64_t index, auto code) {
    std::memcpy(&code, data + index * int64_t{sizeof code}, sizeof code);
    return code;
  };
  switch (element) {
    case Element::bf16: return action([=](int64_t index) { return bf16_to_float(load(index, uint16_t{})); });
    case Element::f16: return action([=](int64_t index) { return f16_to_float(load(index, uint16_t{})); });
    case Element::f32: return action([=](int64_t index) { return load(index, float{}); });
    case Element::f64: return action([=](int64_t index) { return load(index, double{}); });
    default: return action([=](int64_t index) { return decode(element, load_code(element, data, index)); });
  }
}

/// Calls `action` with a function that stores a float or a double at an index, rounded to nearest.
template <typename Action>
void with_writer(Element element, std::byte* data, Action&& action) {
  const auto store = [data](int64_t index, auto code) {
    std::memcpy(data + index * int64_t{sizeof code}, &code, sizeof code);
  };
  switch (element) {
    case Element::bf16:
      return action([=](int64_t index, auto value) { store(index, float_to_bf16(rounded_to_odd(value))); });
    case Element::f16:
      return action([=](int64_t index, auto value) { store(index, float_to_f16(rounded_to_odd(value))); });
    case Element::f32:
      return action([=](int64_t index, auto value) { store(index, static_cast<float>(value)); });
    default:
      return action(
          [=](int64_t index, auto value) { store_code(element, data, index, encode(element, value)); });
  }
}

}  // namespace warploom

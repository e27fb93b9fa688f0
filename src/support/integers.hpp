#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <type_traits>

namespace warploom {

template <std::integral T, std::integral U>
constexpr std::common_type_t<T, U> ceil_div(T value, U divisor) {
  return (value + divisor - 1) / divisor;
}

template <std::integral T, std::integral U>
constexpr std::common_type_t<T, U> round_up(T value, U multiple) {
  return ceil_div(value, multiple) * multiple;
}

constexpr bool is_power_of_two(int64_t value) {
  return value > 0 && std::has_single_bit(static_cast<uint64_t>(value));
}

/// The number of bits that index `count` things.
constexpr int ceil_log2(int64_t count) {
  return count <= 1 ? 0 : static_cast<int>(std::bit_width(static_cast<uint64_t>(count - 1)));
}

}  // namespace warploom

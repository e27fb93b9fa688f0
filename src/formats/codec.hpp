#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "warploom/element.hpp"

namespace warploom {

enum class Rounding : uint8_t { nearest_even, nearest_away, toward_zero, down, up };

/// What becomes of a value past a format's largest finite one.
enum class Overflow : uint8_t {
  /// As IEEE 754 rounds it. NaN stands in for a missing infinity, and a format with neither saturates.
  standard,
  /// The largest finite value of that sign, for infinities too: PTX's `.satfinite`.
  saturate,
};

/// The value of the low `bits(element)` bits of `code`. A tf32 lies in an f32's upper 19 bits.
double decode(Element element, uint64_t code);

/// The code of `value`, rounded once. As on a GPU, NaN becomes the positive code of all ones, which is the
/// largest value in a format with no NaN, and zero in an integer. Integers always saturate, and f8e8m0 drops
/// the sign.
uint64_t encode(Element element, double value, Rounding rounding = Rounding::nearest_even,
                Overflow overflow = Overflow::standard);

double largest_finite(Element element);

/// The distance from `value` to the next larger magnitude of the format.
double spacing(Element element, double value);

/// Element `index` of an array at `data`, whose elements take whole bytes. `data` needs no alignment.
uint64_t load_code(Element element, const std::byte* data, int64_t index);
void store_code(Element element, std::byte* data, int64_t index, uint64_t code);

// The conversions below agree with `decode` and with `encode`'s defaults. They have no branch that a compiler
// cannot turn into a select, so loops over them vectorise.

inline float bf16_to_float(uint16_t code) { return std::bit_cast<float>(uint32_t{code} << 16); }

inline uint16_t float_to_bf16(float value) {
  const auto word = std::bit_cast<uint32_t>(value);
  const uint32_t rounded = (word + 0x7fff + ((word >> 16) & 1)) >> 16;
  return static_cast<uint16_t>((word & 0x7fffffff) > 0x7f800000 ? 0x7fff : rounded);
}

inline float f16_to_float(uint16_t code) {
  const uint32_t magnitude = code & 0x7fffU;
  const uint32_t rebias = magnitude >= 0x7c00 ? 255 - 31 : 127 - 15;
  const uint32_t normal = (magnitude << 13) + (rebias << 23);
  const auto subnormal = std::bit_cast<uint32_t>(static_cast<float>(static_cast<int>(magnitude)) * 0x1p-24F);
  return std::bit_cast<float>((code & 0x8000U) << 16 | (magnitude < 0x400 ? subnormal : normal));
}

inline uint16_t float_to_f16(float value) {
  const auto word = std::bit_cast<uint32_t>(value);
  const uint32_t magnitude = word & 0x7fffffff;
  const uint32_t normal = (magnitude - ((127 - 15) << 23) + 0xfff + ((magnitude >> 13) & 1)) >> 13;
  // Floats near 0.5 are 2^-24 apart, as f16's subnormals are, so this sum does their rounding.
  const uint32_t subnormal = std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) - 0x3f000000;
  const uint32_t finite = magnitude < (127 - 14) << 23 ? subnormal : normal;
  const uint32_t code = ((word >> 16) & 0x8000) | (finite < 0x7c00 ? finite : 0x7c00);
  return static_cast<uint16_t>(magnitude > 0x7f800000 ? 0x7fff : code);
}

}  // namespace warploom

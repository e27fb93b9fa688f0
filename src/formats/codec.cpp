#include "formats/codec.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "formats/element.hpp"

namespace warploom {
namespace {

static_assert(std::endian::native == std::endian::little, "GPUs and their files are little-endian");

constexpr uint64_t ones(int count) { return (uint64_t{1} << count) - 1; }

/// For the exponents of normal doubles. Several times quicker than `ldexp`.
double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52);
}

/// What follows from a float's row of the table. A magnitude is a code without its sign and padding.
struct FloatFormat {
  const ElementInfo& row;
  int magnitude_bits = row.exponent_bits + row.fraction_bits;
  int padding_bits = row.bits - magnitude_bits - int{row.is_signed};
  /// With no fraction there is no subnormal and no zero: the least exponent field is an ordinary one.
  int first_normal_field = row.fraction_bits > 0 ? 1 : 0;
  int least_exponent = first_normal_field - row.bias();

  uint64_t largest_magnitude() const {
    switch (row.specials) {
      case Specials::ieee: return (ones(row.exponent_bits) << row.fraction_bits) - 1;
      case Specials::nan_only: return ones(magnitude_bits) - 1;
      case Specials::none: break;
    }
    return ones(magnitude_bits);
  }

  int exponent_of(double value) const {
    const int exponent = static_cast<int>((std::bit_cast<uint64_t>(value) >> 52) & 0x7ff) - 1023;
    return std::max(exponent, least_exponent);
  }
};

/// Whether an inexact magnitude is rounded away from zero whatever its remainder.
bool always_grows(Rounding rounding, bool negative) {
  return rounding == (negative ? Rounding::down : Rounding::up);
}

bool is_nearest(Rounding rounding) {
  return rounding == Rounding::nearest_even || rounding == Rounding::nearest_away;
}

/// `magnitude` is below 2^53.
int64_t round_magnitude(double magnitude, bool negative, Rounding rounding) {
  const auto whole = static_cast<int64_t>(magnitude);
  const double rest = magnitude - static_cast<double>(whole);
  if (!is_nearest(rounding)) return whole + int{rest > 0 && always_grows(rounding, negative)};
  const bool tie_grows = rounding == Rounding::nearest_away || (whole & 1) != 0;
  return whole + int{rest > 0.5} + int{rest == 0.5 && tie_grows};
}

uint64_t encode_integer(const ElementInfo& row, double value, Rounding rounding) {
  if (std::isnan(value)) return 0;
  const auto largest = static_cast<double>(ones(row.bits - int{row.is_signed}));
  value = std::clamp(value, row.is_signed ? -largest - 1 : 0, largest);
  const int64_t magnitude = round_magnitude(std::abs(value), value < 0, rounding);
  return static_cast<uint64_t>(value < 0 ? -magnitude : magnitude) & ones(row.bits);
}

uint64_t encode_magnitude(const FloatFormat& format, double value, Rounding rounding, Overflow overflow) {
  const int fraction_bits = format.row.fraction_bits;
  const bool negative = std::signbit(value);
  const uint64_t largest = format.largest_magnitude();
  const bool can_overflow = overflow == Overflow::standard && format.row.specials != Specials::none;
  if (std::isinf(value)) return largest + int{can_overflow};

  // Every format here overflows well before this bound, which keeps the scaling in range.
  const double magnitude = std::min(std::abs(value), 0x1p500);
  const int exponent = format.exponent_of(magnitude);
  const int64_t significand =
      round_magnitude(magnitude * power_of_two(fraction_bits - exponent), negative, rounding);
  // The significand's leading one, and a carry out of it, add to the exponent field.
  const int64_t field = exponent + format.row.bias() - 1;
  const auto code = static_cast<uint64_t>(std::max<int64_t>((field << fraction_bits) + significand, 0));
  if (code <= largest) return code;
  return largest + int{can_overflow && (is_nearest(rounding) || always_grows(rounding, negative))};
}

}  // namespace

double decode(Element element, uint64_t code) {
  if (element == Element::f64) return std::bit_cast<double>(code);
  const ElementInfo& row = info(element);
  const bool negative = row.is_signed && ((code >> (row.bits - 1)) & 1) != 0;
  if (!row.is_float())
    return static_cast<double>(code & ones(row.bits)) - (negative ? power_of_two(row.bits) : 0);

  const FloatFormat format{row};
  const uint64_t magnitude = (code >> format.padding_bits) & ones(format.magnitude_bits);
  double value = std::numeric_limits<double>::quiet_NaN();
  if (magnitude <= format.largest_magnitude()) {
    const auto field = static_cast<int>(magnitude >> row.fraction_bits);
    const uint64_t leading = field >= format.first_normal_field ? uint64_t{1} << row.fraction_bits : 0;
    const int exponent = std::max(field - row.bias(), format.least_exponent);
    value = static_cast<double>(leading | (magnitude & ones(row.fraction_bits))) *
            power_of_two(exponent - row.fraction_bits);
  } else if (row.specials == Specials::ieee && magnitude == format.largest_magnitude() + 1) {
    value = std::numeric_limits<double>::infinity();
  }
  return negative ? -value : value;
}

uint64_t encode(Element element, double value, Rounding rounding, Overflow overflow) {
  if (element == Element::f64) {
    constexpr double largest = std::numeric_limits<double>::max();
    if (std::isnan(value)) return ones(63);
    return std::bit_cast<uint64_t>(overflow == Overflow::saturate ? std::clamp(value, -largest, largest)
                                                                  : value);
  }
  const ElementInfo& row = info(element);
  if (!row.is_float()) return encode_integer(row, value, rounding);

  const FloatFormat format{row};
  if (std::isnan(value)) return ones(format.magnitude_bits) << format.padding_bits;
  if (!row.is_signed) value = std::abs(value);
  const uint64_t sign = uint64_t{std::signbit(value)} << format.magnitude_bits;
  return (sign | encode_magnitude(format, value, rounding, overflow)) << format.padding_bits;
}

double largest_finite(Element element) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  return decode(element, encode(element, infinity, Rounding::nearest_even, Overflow::saturate));
}

double spacing(Element element, double value) {
  const ElementInfo& row = info(element);
  return row.is_float() ? std::ldexp(1.0, FloatFormat{row}.exponent_of(value) - row.fraction_bits) : 1.0;
}

uint64_t load_code(Element element, const std::byte* data, int64_t index) {
  uint64_t code = 0;
  std::memcpy(&code, data + index * bytes(element), bytes(element));
  return code;
}

void store_code(Element element, std::byte* data, int64_t index, uint64_t code) {
  std::memcpy(data + index * bytes(element), &code, bytes(element));
}

}  // namespace warploom

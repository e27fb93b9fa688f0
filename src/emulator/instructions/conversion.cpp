#include <algorithm>
#include <cmath>

#include "emulator/floats.hpp"
#include "emulator/instructions/basics.hpp"
#include "emulator/instructions/families.hpp"
#include "emulator/instructions/lanewise.hpp"
#include "formats/codec.hpp"

namespace warploom::emulator {
namespace {

using ptx::Modifier;
using ptx::Operation;
using ptx::Type;

using Int128 = __int128_t;

/// Of one element.
struct Conversion {
  Type from;
  Type to;
  std::optional<Element> from_format;  ///< Of a float.
  std::optional<Element> to_format;
  Rounding rounding = Rounding::nearest_even;
  bool integral = false;
  bool sat = false;
  bool satfinite = false;
  bool relu = false;
};

Int128 integer_value(uint64_t code, Type type) {
  const int unused = 64 - ptx::bits_of(type);
  return is_signed(type) ? Int128{static_cast<int64_t>(code << unused) >> unused}
                         : Int128{code << unused >> unused};
}

uint64_t clamped(Int128 value, Type type) {
  const Int128 span = Int128{1} << ptx::bits_of(type);
  const Int128 least = is_signed(type) ? -span / 2 : 0;
  return static_cast<uint64_t>(std::clamp(value, least, least + span - 1));
}

double rounded_to_integer(double value, Rounding rounding) {
  switch (rounding) {
    case Rounding::toward_zero: return std::trunc(value);
    case Rounding::down: return std::floor(value);
    case Rounding::up: return std::ceil(value);
    default: return std::nearbyint(value);
  }
}

/// Rounds as asked if that is final, and else to odd, which can be rounded again.
double to_double(Int128 value, const Conversion& conversion) {
  const auto nearest = static_cast<double>(value);
  const Int128 error = value - static_cast<Int128>(nearest);
  if (error == 0) return nearest;
  const double other = std::nextafter(nearest, error > 0 ? INFINITY : -INFINITY);
  if (conversion.to != Type::f64) return (bits_of(nearest) & 1) != 0 ? nearest : other;
  if (conversion.rounding == Rounding::nearest_even) return nearest;
  const bool down =
      conversion.rounding == Rounding::down || (conversion.rounding == Rounding::toward_zero && value > 0);
  return down ? std::min(nearest, other) : std::max(nearest, other);
}

uint64_t to_integer(double value, const Conversion& conversion) {
  const int bits = ptx::bits_of(conversion.to);
  if (!std::isnan(value))
    return clamped(static_cast<Int128>(std::clamp(value, -0x1p65, 0x1p65)), conversion.to);
  if (conversion.from != Type::f64 && bits != 64) return 0;
  return static_cast<uint64_t>(integer_value(uint64_t{1} << (bits - 1), conversion.to));
}

/// To or from f64 a NaN keeps its sign and the top of its payload.
uint64_t convert_nan(uint64_t code, const Conversion& conversion) {
  const auto fraction_bits = [](Type type) {
    return type == Type::f64 ? 52 : type == Type::f32 ? 23 : type == Type::f16 ? 10 : 7;
  };
  const int from = fraction_bits(conversion.from);
  const int to = fraction_bits(conversion.to);
  const uint64_t sign_bit = uint64_t{1} << (ptx::bits_of(conversion.to) - 1);
  const uint64_t sign = (code >> (ptx::bits_of(conversion.from) - 1) & 1) * sign_bit;
  return sign | (sign_bit - (uint64_t{1} << (to - 1))) | code << (64 - from) >> (64 - to);
}

uint64_t convert(uint64_t code, const Conversion& conversion) {
  if (!conversion.from_format && !conversion.to_format)
    return clamped(integer_value(code, conversion.from), conversion.to);
  double value = conversion.from_format ? decode(*conversion.from_format, code)
                                        : to_double(integer_value(code, conversion.from), conversion);
  if (conversion.integral) value = rounded_to_integer(value, conversion.rounding);
  if (!conversion.to_format) return to_integer(value, conversion);
  // `.rna` works on the bits: it truncates a NaN, and `.satfinite` steps it down as it would an infinity.
  if (std::isnan(value) && conversion.rounding == Rounding::nearest_away) {
    return (code & 0xffffe000) - (conversion.satfinite ? 0x2000 : 0);
  }
  if (conversion.sat) value = saturated(value);
  if (conversion.relu && value <= 0) value = 0;
  if (std::isnan(value) && (conversion.from == Type::f64 || conversion.to == Type::f64))
    return convert_nan(code, conversion);
  return encode(*conversion.to_format, value, conversion.rounding,
                conversion.satfinite ? Overflow::saturate : Overflow::standard);
}

void convert_each(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& conversion = op.as<Conversion>();
  for (const int lane : EachLane(lanes))
    warp.set(op.result(), lane, convert(warp.get(op.source(0), lane), conversion));
}

template <typename To>
constexpr auto cast = [](auto value) { return static_cast<To>(value); };
constexpr auto truncated_to_s32 = [](float value) {
  const auto inside = static_cast<s32>(std::fabs(value) < 0x1p31F ? value : 0);
  return value >= 0x1p31F ? INT32_MAX : value <= -0x1p31F ? INT32_MIN : inside;
};
/// Below 2^23, adding that much rounds to a whole number.
constexpr auto nearest_whole = [](float value) {
  return canonical(std::fabs(value) < 0x1p23F ? std::copysign(std::fabs(value) + 0x1p23F - 0x1p23F, value)
                                              : value);
};

/// The conversions that kernels make all the time have vector code. The general one would give the same bits.
std::optional<Slot> convert_quickly(Translator& t, Slot value, const Conversion& conversion) {
  const Type from = conversion.from;
  const Type to = conversion.to;
  if (conversion.sat || conversion.satfinite || conversion.relu) return std::nullopt;
  if (!conversion.from_format && !conversion.to_format) {
    if (ptx::bits_of(to) < ptx::bits_of(from)) return t.extended(t.resized(value, Width::word), to);
    value = t.extended(value, from);
    return t.width(value) != width_of(to) ? t.compute(resizer(Width::wide, is_signed(from)), {value})
                                          : t.extended(value, to);
  }
  if (from == Type::f32 && to == Type::s32 && conversion.rounding == Rounding::toward_zero) {
    return t.compute(common<truncated_to_s32, float>(), {value});
  }
  if (from == to && ptx::bits_of(to) > 16 && !conversion.integral) return value;
  if (from == Type::bf16 && to == Type::f32) return widen_half(t, value, from);
  if (conversion.rounding != Rounding::nearest_even) return std::nullopt;
  if (from == Type::f32 && conversion.integral && (to == Type::f32 || to == Type::s32)) {
    value = t.compute(common<nearest_whole, float>(), {value});
    return to == Type::f32 ? value : t.compute(common<truncated_to_s32, float>(), {value});
  }
  if (from == Type::f32 && (to == Type::f16 || to == Type::bf16)) return narrow_to_half(t, value, to);
  if (to != Type::f32) return std::nullopt;

  if (from == Type::f16) return t.compute(common<canonical, float>(), {widen_half(t, value, from)});
  if (conversion.from_format || ptx::bits_of(from) == 64) return std::nullopt;
  return t.compute(from == Type::u32 ? common<cast<float>, u32>() : common<cast<float>, s32>(),
                   {t.extended(value, from)});
}

Slot convert_element(Translator& t, Slot value, const Conversion& conversion) {
  const bool ftz = t.has(Modifier::ftz);
  const auto flush_canonically = [&](Slot slot) {
    return t.compute(common<canonical, float>(), {flush(t, slot)});
  };
  // On its way to f16 the hardware flushes nothing.
  if (ftz && conversion.from == Type::f32 && conversion.to != Type::f16) value = flush_canonically(value);
  if (const auto quick = convert_quickly(t, value, conversion)) {
    value = *quick;
  } else {
    value = t.compute({convert_each, width_of(conversion.to)}, {value});
    t.builder.program.ops.back().detail = std::make_shared<Conversion>(conversion);
  }
  if (!ftz || conversion.to != Type::f32) return value;
  return conversion.from == Type::bf16 ? flush_canonically(value) : flush(t, value);
}

Conversion conversion_of(const Translator& t) {
  const auto format_of = [](Type type) {
    const std::optional<Element> format = is_integer(type) ? std::nullopt : ptx::element_of(type);
    if (!format && !is_integer(type)) throw NotEmulated();
    return format;
  };
  const Type from = element_type(t.type(1));
  const Type to = element_type(t.type(0));
  const Modifier rounding = t.get(ptx::ModifierGroup::rounding);
  if (rounding == Modifier::rs) throw NotEmulated();
  return {.from = from,
          .to = to,
          .from_format = format_of(from),
          .to_format = format_of(to),
          .rounding = rounding == Modifier::rz || rounding == Modifier::rzi   ? Rounding::toward_zero
                      : rounding == Modifier::rm || rounding == Modifier::rmi ? Rounding::down
                      : rounding == Modifier::rp || rounding == Modifier::rpi ? Rounding::up
                      : rounding == Modifier::rna                             ? Rounding::nearest_away
                                                                              : Rounding::nearest_even,
          .integral = rounding >= Modifier::rni && rounding <= Modifier::rpi,
          .sat = t.has(Modifier::sat),
          .satfinite = t.has(Modifier::satfinite),
          .relu = t.has(Modifier::relu)};
}

void translate_cvt(Translator& t) {
  const Conversion conversion = conversion_of(t);
  const Slots operands = t.sources();
  const int count = element_count(t.type());
  Slots elements;
  for (int index = 0; index < count; ++index) {
    // Of two operands, the first goes to the upper half.
    const Slot source = operands.size() == 2
                            ? operands[1 - index]
                            : part_of(t, operands[0], ptx::bits_of(t.type(1)) / count, index);
    elements.push_back(convert_element(t, source, conversion));
  }
  t.assign(joined_parts(t, elements, ptx::bits_of(t.type()) / count));
}

void translate_cvt_pack(Translator& t) {
  const Slots operands = t.sources();
  const Conversion conversion{.from = Type::s32, .to = t.type(), .sat = true};
  const int bits = ptx::bits_of(t.type());
  const Slot pair = joined_parts(
      t, {convert_element(t, operands[1], conversion), convert_element(t, operands[0], conversion)}, bits);
  t.assign(operands.size() == 2 ? pair : joined_parts(t, {pair, operands[2]}, 2 * bits));
}

}  // namespace

bool translate_conversion(Translator& t) {
  if (t.operation() == Operation::cvt) translate_cvt(t);
  if (t.operation() == Operation::cvt_pack) translate_cvt_pack(t);
  return t.operation() == Operation::cvt || t.operation() == Operation::cvt_pack;
}

}  // namespace warploom::emulator

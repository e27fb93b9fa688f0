#include <algorithm>
#include <limits>

#include "emulator/instructions/basics.hpp"
#include "emulator/instructions/families.hpp"
#include "emulator/instructions/lanewise.hpp"

// Integer arithmetic. Values of 16 bits are extended where their upper bits matter, and computed as words.

namespace warploom::emulator {
namespace {

using ptx::Modifier;
using ptx::Operation;
using ptx::Type;

template <typename T>
using Unsigned = std::make_unsigned_t<T>;

template <typename T>
using Doubled =
    std::conditional_t<sizeof(T) == 8, std::conditional_t<std::is_signed_v<T>, __int128_t, __uint128_t>,
                       std::conditional_t<std::is_signed_v<T>, s64, u64>>;

s32 clamped(s64 value) { return static_cast<s32>(std::clamp<s64>(value, INT32_MIN, INT32_MAX)); }

constexpr auto difference = [](auto a, auto b) { return a - b; };
constexpr auto product = [](auto a, auto b) { return a * b; };
constexpr auto product_and_sum = [](auto a, auto b, auto c) { return a * b + c; };
constexpr auto wide_product = []<typename T>(T a, T b) { return static_cast<u64>(Doubled<T>{a} * b); };
constexpr auto high_product = []<typename T>(T a, T b) {
  return static_cast<T>(Doubled<T>{a} * b >> (8 * sizeof(T)));
};
constexpr auto smaller = [](auto a, auto b) { return std::min(a, b); };
constexpr auto larger = [](auto a, auto b) { return std::max(a, b); };
constexpr auto distance = []<typename T>(T a, T b) {
  return static_cast<Unsigned<T>>(std::max(a, b)) - static_cast<Unsigned<T>>(std::min(a, b));
};
constexpr auto saturating_sum = [](s32 a, s32 b) { return clamped(s64{a} + b); };
constexpr auto saturating_difference = [](s32 a, s32 b) { return clamped(s64{a} - b); };

/// Division by zero gives all ones, as on the hardware.
constexpr auto quotient = []<typename T>(T a, T b) -> Unsigned<T> {
  if (b == 0) return ~Unsigned<T>{0};
  return std::is_signed_v<T> && b == static_cast<T>(-1) ? -static_cast<Unsigned<T>>(a) : a / b;
};
constexpr auto remainder = []<typename T>(T a, T b) -> Unsigned<T> {
  if (b == 0) return ~Unsigned<T>{0};
  return std::is_signed_v<T> && b == static_cast<T>(-1) ? 0 : a % b;
};

/// Field `index` of a word, extended by its sign if `is_signed`.
s64 field(u32 word, u32 bits, u32 index, u32 is_signed) {
  const u32 raised = word << (32 - bits * (index + 1));
  return is_signed != 0 ? s64{static_cast<s32>(raised) >> (32 - bits)} : s64{raised >> (32 - bits)};
}

constexpr auto product24 = [](u32 a, u32 b, u32 is_signed, u32 shift) {
  return static_cast<u32>(field(a, 24, 0, is_signed) * field(b, 24, 0, is_signed) >> (shift & 31));
};

/// `signs` has a bit for each of a and b.
template <u32 Bits>
u32 dot_product(u32 a, u32 b, u32 c, u32 signs) {
  for (u32 index = 0; index < 32 / Bits; ++index) {
    c += static_cast<u32>(field(a, Bits, index, signs & 1) * field(b, 8, index, signs & 2));
  }
  return c;
}

/// Sources a, b and the carry; results the sum and the carry. With `Op::mode` it adds the complement of b, as
/// the hardware subtracts, so the flag then means that nothing was borrowed.
void add_with_carry(Warp& warp, const Op& op, LaneMask lanes) {
  const int bits = warp.program.widths[op.result()] == Width::wide ? 64 : 32;
  const u64 complement = op.mode != 0 ? ~u64{0} >> (64 - bits) : 0;
  for (const int lane : EachLane(lanes)) {
    const __uint128_t total = __uint128_t{warp.get(op.source(0), lane)} +
                              (warp.get(op.source(1), lane) ^ complement) + warp.get(op.source(2), lane);
    warp.set(op.result(0), lane, static_cast<u64>(total));
    warp.set(op.result(1), lane, static_cast<u64>(total >> bits));
  }
}

Slot add(Translator& t, Slot a, Slot b, bool subtract = false) {
  const Operation operation = t.operation();
  const bool carries_in = operation == Operation::addc || operation == Operation::subc ||
                          operation == Operation::madc_lo || operation == Operation::madc_hi;
  if (carries_in || t.has(Modifier::cc)) {
    const Slot sum = t.temporary(t.width(a));
    const Slot carry = t.has(Modifier::cc) ? t.builder.carry : t.temporary(Width::word);
    t.emit(add_with_carry, {sum, carry}, {a, b, carries_in ? t.builder.carry : t.word(subtract ? 1 : 0)})
        .mode = subtract ? 1 : 0;
    return sum;
  }
  if (t.has(Modifier::sat)) {
    return t.compute(subtract ? rare<saturating_difference, s32, s32>() : rare<saturating_sum, s32, s32>(),
                     {a, b});
  }
  if (!subtract) return t.compute(adder(t.width(a)), {a, b});
  return t.compute(by_width(t.type(), []<typename T>(T) { return common<difference, T, T>(); }), {a, b});
}

Slot multiply(Translator& t, Type type, Slot a, Slot b) {
  const Lanewise low = by_width(type, []<typename T>(T) { return common<product, T, T>(); });
  const bool narrow = ptx::bits_of(type) == 16;
  switch (t.operation()) {
    case Operation::mul_wide:
    case Operation::mad_wide:
      if (narrow) return t.compute(low, {t.extended(a, type), t.extended(b, type)});
      return t.compute(is_signed(type) ? common<wide_product, s32, s32>() : common<wide_product, u32, u32>(),
                       {a, b});
    case Operation::mul_hi:
    case Operation::mad_hi:
    case Operation::madc_hi:
      if (narrow) return part_of(t, t.compute(low, {t.extended(a, type), t.extended(b, type)}), 16, 1);
      return t.compute(by_integer(type, []<typename T>(T) { return common<high_product, T, T>(); }), {a, b});
    case Operation::mul24_lo:
    case Operation::mad24_lo:
    case Operation::mul24_hi:
    case Operation::mad24_hi: {
      const bool high = t.operation() == Operation::mul24_hi || t.operation() == Operation::mad24_hi;
      return t.compute(rare<product24, u32, u32, u32, u32>(),
                       {a, b, t.word(is_signed(type) ? 1 : 0), t.word(high ? 16 : 0)});
    }
    default: return t.compute(low, {a, b});
  }
}

Slot dot(Translator& t, const Slots& in) {
  const Slot signs = t.word((is_signed(t.type(0)) ? 1 : 0) | (is_signed(t.type(1)) ? 2 : 0));
  if (t.operation() == Operation::dp4a)
    return t.compute(common<dot_product<8>, u32, u32, u32, u32>(), {in[0], in[1], in[2], signs});
  const Slot b = part_of(t, in[1], 16, t.operation() == Operation::dp2a_hi ? 1 : 0);
  return t.compute(rare<dot_product<16>, u32, u32, u32, u32>(), {in[0], b, in[2], signs});
}

/// The operations for which the sign matters throughout.
Slot compare_or_divide(Translator& t, Type type, Slots in) {
  const Slot zero = t.builder.constant(0, t.width(in[0]));
  if (in.size() == 1) in.push_back(zero);
  const Slots pair{t.extended(in[0], type), t.extended(in[1], type)};
  const Lanewise maximum = by_integer(type, []<typename T>(T) { return common<larger, T, T>(); });
  const Lanewise apart = by_integer(type, []<typename T>(T) { return rare<distance, T, T>(); });
  switch (t.operation()) {
    case Operation::div:
      return t.compute(by_integer(type, []<typename T>(T) { return rare<quotient, T, T>(); }), pair);
    case Operation::rem:
      return t.compute(by_integer(type, []<typename T>(T) { return rare<remainder, T, T>(); }), pair);
    case Operation::abs: return t.compute(apart, pair);
    case Operation::sad: return add(t, t.compute(apart, pair), in[2]);
    default: break;
  }
  const Lanewise minimum = by_integer(type, []<typename T>(T) { return common<smaller, T, T>(); });
  const Slot extreme = t.compute(t.operation() == Operation::min ? minimum : maximum, pair);
  return t.has(Modifier::relu) ? t.compute(maximum, {extreme, zero}) : extreme;
}

Slot calculate(Translator& t, Type type, const Slots& in) {
  switch (t.operation()) {
    case Operation::add:
    case Operation::addc: return add(t, in[0], in[1]);
    case Operation::sub:
    case Operation::subc: return add(t, in[0], in[1], true);
    case Operation::neg: return add(t, t.builder.constant(0, t.width(in[0])), in[0], true);
    case Operation::dp4a:
    case Operation::dp2a_lo:
    case Operation::dp2a_hi: return dot(t, in);
    case Operation::div:
    case Operation::rem:
    case Operation::abs:
    case Operation::sad:
    case Operation::min:
    case Operation::max: return compare_or_divide(t, type, in);
    default: break;
  }
  if (t.operation() == Operation::mad_lo && !t.has(Modifier::cc)) {
    return t.compute(by_width(type, []<typename T>(T) { return common<product_and_sum, T, T, T>(); }), in);
  }
  const Slot multiplied = multiply(t, type, in[0], in[1]);
  return in.size() == 2 ? multiplied : add(t, multiplied, in[2]);
}

}  // namespace

bool translate_integer(Translator& t) {
  if (t.operation() > Operation::dp2a_hi || !is_integer(t.type())) return false;
  const Slots operands = t.sources();
  if (element_count(t.type()) == 1) {
    t.assign(calculate(t, t.type(), operands));
    return true;
  }
  Slots halves;
  for (const int half : {0, 1}) {
    halves.push_back(calculate(t, element_type(t.type()),
                               {part_of(t, operands[0], 16, half), part_of(t, operands[1], 16, half)}));
  }
  t.assign(joined_parts(t, halves, 16));
  return true;
}

}  // namespace warploom::emulator

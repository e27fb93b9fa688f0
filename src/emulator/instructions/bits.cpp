#include <algorithm>

#include "emulator/instructions/basics.hpp"
#include "emulator/instructions/families.hpp"
#include "emulator/instructions/lanewise.hpp"

// Logic, shifts and fields.

namespace warploom::emulator {
namespace {

using ptx::Modifier;
using ptx::Operation;
using ptx::Type;

template <typename T>
constexpr u32 bits_in = 8 * sizeof(T);

template <typename T>
T low_ones(u32 count) {
  return count >= bits_in<T> ? ~T{0} : ~(~T{0} << (count & (bits_in<T> - 1)));
}

constexpr auto shift_left = []<typename T>(T a, u32 count) {
  return count >= bits_in<T> ? T{0} : a << (count & (bits_in<T> - 1));
};
constexpr auto shift_right = []<typename T>(T a, u32 count) -> T {
  const T shifted = a >> std::min(count, bits_in<T> - 1);
  return std::is_signed_v<T> || count < bits_in<T> ? shifted : 0;
};
constexpr auto funnel_left = [](u32 a, u32 b, u32 count) {
  return shift_left(b, count) | shift_right(a, 32 - count);
};
constexpr auto funnel_right = [](u32 a, u32 b, u32 count) {
  return shift_right(a, count) | shift_left(b, 32 - count);
};
constexpr auto at_most_32 = [](u32 count) { return std::min(count, 32U); };

constexpr auto is_zero = []<typename T>(T a) { return static_cast<T>(a == 0); };
constexpr auto count_ones = [](auto a) { return static_cast<u32>(std::popcount(a)); };
constexpr auto leading_zeros = [](auto a) { return static_cast<u32>(std::countl_zero(a)); };
constexpr auto reversed = []<typename T>(T a) {
  T mask = ~T{0};
  for (u32 shift = bits_in<T> / 2; shift != 0; shift /= 2) {
    mask ^= mask << shift;
    a = (a >> shift & mask) | (a & mask) << shift;
  }
  return a;
};
constexpr auto highest_bit = []<typename T>(T a, u32 as_shift) {
  const auto bits =
      static_cast<std::make_unsigned_t<T>>(std::is_signed_v<T> && a >> (bits_in<T> - 1) != 0 ? ~a : a);
  return bits == 0 ? ~0U : as_shift != 0 ? leading_zeros(bits) : bits_in<T> - 1 - leading_zeros(bits);
};

u32 nth_set_bit(u32 mask, u32 base, s32 offset) {
  int64_t wanted = std::abs(int64_t{offset});
  if (offset == 0) return base < 32 && (mask >> base & 1) != 0 ? base : ~0U;
  for (u32 place = base; place < 32; place += offset > 0 ? 1 : -1) {
    if ((mask >> place & 1) != 0 && --wanted == 0) return place;
  }
  return ~0U;
}

/// Only the instructions of 32 bits take the start and length of a field modulo 256.
template <typename T>
constexpr u32 field_mask = sizeof(T) == 4 ? 0xff : ~0U;

/// Past the top of a signed value, its sign goes on.
constexpr auto extract = []<typename T>(T a, u32 start, u32 length) {
  using Bits = std::make_unsigned_t<T>;
  const auto shifted = static_cast<Bits>(shift_right(a, start & field_mask<T>));
  const Bits mask = low_ones<Bits>(length & field_mask<T>);
  const bool negative = std::is_signed_v<T> && (shifted & mask & ~(mask >> 1)) != 0;
  return negative ? shifted | ~mask : shifted & mask;
};
constexpr auto insert = []<typename T>(T a, T b, u32 start, u32 length) {
  const T mask = shift_left(low_ones<T>(length & field_mask<T>), start & field_mask<T>);
  return (b & ~mask) | (shift_left(a, start & field_mask<T>) & mask);
};

constexpr auto look_up = [](u32 a, u32 b, u32 c, u32 table) {
  const auto entry = [&](int index) { return -(table >> index & 1); };
  const auto pick = [](u32 by, u32 one, u32 zero) { return (by & one) | (~by & zero); };
  return pick(a, pick(b, pick(c, entry(7), entry(6)), pick(c, entry(5), entry(4))),
              pick(b, pick(c, entry(3), entry(2)), pick(c, entry(1), entry(0))));
};

constexpr auto permute = [](u32 a, u32 b, u32 selectors) {
  const auto byte = [&](int index) {
    const u32 selector = selectors >> (4 * index);
    const u32 chosen = ((selector & 4) != 0 ? b : a) >> (selector & 3) * 8 & 0xff;
    return ((selector & 8) != 0 ? (chosen >> 7) * 0xff : chosen) << (8 * index);
  };
  return byte(0) | byte(1) | byte(2) | byte(3);
};
constexpr auto selectors_of_mode = [](u64 table, u32 choice) {
  return static_cast<u32>(table >> (choice & 3) * 16);
};

/// A mode of `prmt` is the general form with one of four selectors.
std::optional<u64> selector_table(Modifier mode) {
  switch (mode) {
    case Modifier::f4e: return 0x6543'5432'4321'3210;
    case Modifier::b4e: return 0x0123'7012'6701'5670;
    case Modifier::rc8: return 0x3333'2222'1111'0000;
    case Modifier::ecl: return 0x3333'3222'3211'3210;
    case Modifier::ecr: return 0x3210'2210'1110'0000;
    case Modifier::rc16: return 0x3232'1010'3232'1010;
    default: return std::nullopt;
  }
}

template <auto Function>
Lanewise bitwise(Type type) {
  return by_width(type, []<typename T>(T) { return common<Function, T, T>(); });
}

Slot logic(Translator& t, Operation operation, const Slots& in) {
  if (t.type() == Type::pred) return t.compute(predicate_logic(operation), in);
  return t.compute(operation == Operation::and_  ? bitwise<std::bit_and<>{}>(t.type())
                   : operation == Operation::or_ ? bitwise<std::bit_or<>{}>(t.type())
                                                 : bitwise<std::bit_xor<>{}>(t.type()),
                   in);
}

/// A count of 0 to 32 bits, by `.clamp` or `.wrap`.
Slot bounded(Translator& t, Slot count) {
  return t.has(Modifier::clamp) ? t.compute(rare<at_most_32, u32>(), {count})
                                : logic(t, Operation::and_, {count, t.word(31)});
}

Slot translate_lop3(Translator& t, const Slots& in) {
  const Slot bits = t.compute(common<look_up, u32, u32, u32, u32>(), {in[0], in[1], in[2], in[3]});
  if (t.has_operand("q")) {
    constexpr auto any_set = [](u32 a) { return a != 0; };
    t.assign(combine_predicates(t, t.compute(rare<any_set, u32>(), {bits}), in[4]), 1);
  }
  return bits;
}

Slot calculate(Translator& t, Slots in) {
  const Type type = t.type();
  const Lanewise extractor = by_integer(type, []<typename T>(T) { return common<extract, T, u32, u32>(); });
  const Lanewise inserter = by_width(type, []<typename T>(T) { return rare<insert, T, T, u32, u32>(); });
  switch (t.operation()) {
    case Operation::not_:
      return logic(t, Operation::xor_,
                   {in[0], t.builder.constant(type == Type::pred ? 1 : ~u64{0}, t.width(in[0]))});
    case Operation::cnot:
      return t.compute(by_width(type, []<typename T>(T) { return rare<is_zero, T>(); }),
                       {t.extended(in[0], type)});
    case Operation::lop3: return translate_lop3(t, in);
    case Operation::shl:
      return t.compute(by_width(type, []<typename T>(T) { return common<shift_left, T, u32>(); }), in);
    case Operation::shr:
      return t.compute(by_integer(type, []<typename T>(T) { return common<shift_right, T, u32>(); }),
                       {t.extended(in[0], type), in[1]});
    case Operation::shf_l:
      return t.compute(common<funnel_left, u32, u32, u32>(), {in[0], in[1], bounded(t, in[2])});
    case Operation::shf_r:
      return t.compute(common<funnel_right, u32, u32, u32>(), {in[0], in[1], bounded(t, in[2])});
    case Operation::popc:
      return t.compute(by_width(type, []<typename T>(T) { return common<count_ones, T>(); }), in);
    case Operation::clz:
      return t.compute(by_width(type, []<typename T>(T) { return rare<leading_zeros, T>(); }), in);
    case Operation::brev:
      return t.compute(by_width(type, []<typename T>(T) { return rare<reversed, T>(); }), in);
    case Operation::bfind:
      return t.compute(by_integer(type, []<typename T>(T) { return rare<highest_bit, T, u32>(); }),
                       {in[0], t.word(t.has(Modifier::shiftamt) ? 1 : 0)});
    case Operation::fns: return t.compute(rare<nth_set_bit, u32, u32, s32>(), in);
    case Operation::bfe: return t.compute(extractor, in);
    case Operation::bfi: return t.compute(inserter, in);
    case Operation::szext: return t.compute(extractor, {in[0], t.word(0), bounded(t, in[1])});
    case Operation::bmsk:
      return t.compute(inserter, {t.word(~0U), t.word(0), bounded(t, in[0]), bounded(t, in[1])});
    case Operation::prmt:
      if (const auto table = selector_table(t.get(ptx::ModifierGroup::mode))) {
        in[2] = t.compute(rare<selectors_of_mode, u64, u32>(), {t.wide(*table), in[2]});
      }
      return t.compute(common<permute, u32, u32, u32>(), in);
    default: return logic(t, t.operation(), in);
  }
}

}  // namespace

bool translate_bits(Translator& t) {
  if (t.operation() < Operation::popc || t.operation() > Operation::prmt) return false;
  t.assign(calculate(t, t.sources()));
  return true;
}

}  // namespace warploom::emulator

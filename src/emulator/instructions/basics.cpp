#include "emulator/instructions/basics.hpp"

#include <cfenv>

#include "emulator/floats.hpp"
#include "emulator/instructions/lanewise.hpp"
#include "emulator/ordering/taint.hpp"
#include "formats/codec.hpp"

namespace warploom::emulator {
namespace {

using ptx::Modifier;
using ptx::Operation;
using ptx::Type;

constexpr auto same = [](auto x) { return x; };
constexpr auto sum = [](auto x, auto y) { return x + y; };
constexpr auto choose = [](bool condition, auto x, auto y) { return condition ? x : y; };
constexpr auto low_word = [](u64 x) { return static_cast<u32>(x); };
constexpr auto high_word = [](u64 x) { return static_cast<u32>(x >> 32); };
constexpr auto as_wide = [](auto x) { return static_cast<s64>(x); };
constexpr auto signed_byte = [](u32 x) { return static_cast<s32>(x << 24) >> 24; };
constexpr auto shifted_down = [](u32 x, u32 bits) { return x >> (bits & 31); };
constexpr auto appended = [](u32 low, u32 high, u32 bits) {
  return (low & ~(~0U << (bits & 31))) | high << (bits & 31);
};
constexpr auto two_words = [](u32 low, u32 high) { return u64{high} << 32 | low; };
constexpr auto shared_address = [](u32 base, u32 offset, u32 own_rank) {
  const u32 address = base + offset;
  return window_base(Window::shared) + (address >> rank_shift == 0 ? address | own_rank : address);
};
constexpr auto flushed_half = [](u32 code) { return (code & 0x7c00) == 0 ? code & 0x8000 : code; };

template <auto Function>
void on_masks(Warp& warp, const Op& op, LaneMask lanes) {
  warp.set_predicate(op.result(), Function(warp.predicate(op.slots[1]), warp.predicate(op.slots.back())),
                     lanes);
}

/// The value that is not chosen may be undefined.
void select_with_taint(Warp& warp, const Op& op, LaneMask lanes) {
  if (warp.tainted) {
    const LaneMask first = warp.predicate(op.source(0));
    set_taint(warp, op.result(),
              warp.taints[op.source(0)] | within(warp.taints[op.source(1)], first) |
                  within(warp.taints[op.source(2)], ~first),
              lanes);
  }
  op.inner(warp, op, lanes);
}

void with_rounding(Warp& warp, const Op& op, LaneMask lanes) {
  std::fesetround(static_cast<int>(op.mode));
  op.inner(warp, op, lanes);
  std::fesetround(FE_TONEAREST);
}

}  // namespace

void do_nothing(Warp& /*warp*/, const Op& /*op*/, LaneMask /*lanes*/) {}

Lanewise mover(Width width) {
  if (width == Width::predicate) return predicate_logic(Operation::or_);
  return width == Width::wide ? common<same, u64>() : common<same, u32>();
}

Lanewise adder(Width width) {
  return width == Width::wide ? common<sum, u64, u64>() : common<sum, u32, u32>();
}

Lanewise resizer(Width to, bool is_signed) {
  if (to == Width::word) return common<low_word, u64>();
  return is_signed ? common<as_wide, s32>() : common<as_wide, u32>();
}

Lanewise extender(Type type) {
  if (ptx::bits_of(type) == 8) return is_signed(type) ? rare<signed_byte, u32>() : rare<same, uint8_t>();
  return is_signed(type) ? rare<same, int16_t>() : rare<same, uint16_t>();
}

Lanewise shared_addresser() { return common<shared_address, u32, u32, u32>(); }

Lanewise predicate_logic(Operation operation) {
  return {operation == Operation::and_  ? on_masks<std::bit_and<>{}>
          : operation == Operation::or_ ? on_masks<std::bit_or<>{}>
                                        : on_masks<std::bit_xor<>{}>,
          Width::predicate};
}

Slot combine_predicates(Translator& t, Slot x, Slot y) {
  const Operation operation = t.has(Modifier::and_)  ? Operation::and_
                              : t.has(Modifier::or_) ? Operation::or_
                                                     : Operation::xor_;
  return t.compute(predicate_logic(operation), {x, y});
}

Slot select(Translator& t, Slot condition, Slot x, Slot y) {
  const Lanewise plain =
      t.width(x) == Width::wide ? common<choose, bool, u64, u64>() : common<choose, bool, u32, u32>();
  const Slot result = t.compute({select_with_taint, plain.width}, {condition, x, y});
  Op& op = t.builder.program.ops.back();
  op.inner = plain.run;
  op.traits |= Op::own_taint;
  return result;
}

Slot part_of(Translator& t, Slot whole, int bits, int index) {
  const int shift = bits * index;
  if (t.width(whole) == Width::wide) {
    if (bits == 64) return whole;
    whole = t.compute(shift < 32 ? common<low_word, u64>() : common<high_word, u64>(), {whole});
  }
  return shift % 32 == 0 ? whole : t.compute(common<shifted_down, u32, u32>(), {whole, t.word(shift % 32)});
}

Slot joined_parts(Translator& t, const Slots& parts, int bits) {
  if (parts.size() == 1) return parts[0];
  const auto middle = parts.begin() + static_cast<ptrdiff_t>(parts.size() / 2);
  const Slot low = joined_parts(t, {parts.begin(), middle}, bits);
  const Slot high = joined_parts(t, {middle, parts.end()}, bits);
  const size_t half = bits * parts.size() / 2;
  return half == 32 ? t.compute(common<two_words, u32, u32>(), {low, high})
                    : t.compute(common<appended, u32, u32, u32>(), {low, high, t.word(half)});
}

bool is_directed(const Translator& t) {
  return t.has(Modifier::rz) || t.has(Modifier::rm) || t.has(Modifier::rp);
}

void apply_rounding(Translator& t) {
  const Modifier rounding = t.get(ptx::ModifierGroup::rounding);
  if (!is_directed(t)) return;
  Op& op = t.builder.program.ops.back();
  op.inner = std::exchange(op.run, with_rounding);
  op.mode = rounding == Modifier::rz ? FE_TOWARDZERO : rounding == Modifier::rm ? FE_DOWNWARD : FE_UPWARD;
}

Slot widen_half(Translator& t, Slot code, Type type) {
  return t.compute(type == Type::f16 ? common<f16_to_float, uint16_t>() : common<bf16_to_float, uint16_t>(),
                   {code});
}

Slot narrow_to_half(Translator& t, Slot value, Type type) {
  return t.compute(type == Type::f16 ? common<float_to_f16, float>() : common<float_to_bf16, float>(),
                   {value});
}

Slot flush(Translator& t, Slot value) { return t.compute(common<flushed, float>(), {value}); }

Slot flush_half(Translator& t, Slot code) { return t.compute(rare<flushed_half, u32>(), {code}); }

Slot real_element(Translator& t, Slot operand, Type type, int index) {
  const Type element = element_type(type);
  const bool ftz = t.has(Modifier::ftz);
  Slot value = part_of(t, operand, ptx::bits_of(element), index);
  if (element == Type::f16) return widen_half(t, ftz ? flush_half(t, value) : value, element);
  if (element == Type::bf16) value = widen_half(t, value, element);
  return ftz && element != Type::f64 ? flush(t, value) : value;
}

Type element_type(Type type) {
  using enum Type;
  switch (type) {
    case u16x2: return u16;
    case s16x2: return s16;
    case f16x2: return f16;
    case bf16x2: return bf16;
    case f32x2: return f32;
    case e4m3x2: return e4m3;
    case e5m2x2: return e5m2;
    case e2m3x2: return e2m3;
    case e3m2x2: return e3m2;
    case e2m1x2: return e2m1;
    case ue8m0x2: return ue8m0;
    default: return type;
  }
}

int element_count(Type type) { return element_type(type) == type ? 1 : 2; }

bool is_signed(Type type) {
  return (type >= Type::s8 && type <= Type::s64) || type == Type::s4 || type == Type::s2;
}

bool is_integer(Type type) { return element_type(type) >= Type::b8 && element_type(type) <= Type::s64; }

ptx::Space space_of(ptx::AddressSpace space) {
  using enum ptx::Space;
  return std::array{none, global, local, constant, param, shared, shared, none}[static_cast<int>(space)];
}

}  // namespace warploom::emulator

#include "emulator/instructions/reduction.hpp"

#include <algorithm>
#include <cstring>

#include "emulator/floats.hpp"
#include "emulator/instructions/basics.hpp"
#include "formats/codec.hpp"

namespace warploom::emulator {
namespace {

using ptx::Modifier;
using ptx::Type;

uint64_t combine_floats(Modifier operation, Type type, uint64_t old, uint64_t value, bool global) {
  if (type == Type::f64) {
    const double x = as_double(old);
    const double y = as_double(value);
    if (global && std::isunordered(x, y)) return std::isnan(y) ? value : old;
    return bits_of(settled(x + y, x, y));
  }
  if (type == Type::f32) {
    const auto adjusted = [&](float number) { return global ? flushed(number) : number; };
    return bits_of(canonical(adjusted(adjusted(as_float(old)) + adjusted(as_float(value)))));
  }
  const auto widen = type == Type::f16 ? f16_to_float : bf16_to_float;
  const float x = widen(old);
  const float y = widen(value);
  const float result = operation == Modifier::add   ? x + y
                       : operation == Modifier::min ? extreme<false>(x, y)
                                                    : extreme<true>(x, y);
  return type == Type::f16 ? float_to_f16(result) : float_to_bf16(result);
}

}  // namespace

uint64_t Reduction::combine(uint64_t old, uint64_t value, bool global) const {
  if (element_count(type) == 2) {
    const Reduction half{operation, element_type(type)};
    return half.combine(old & 0xffff, value & 0xffff, global) | half.combine(old >> 16, value >> 16, global)
                                                                    << 16;
  }
  if (!is_integer(type)) return combine_floats(operation, type, old, value, global);
  // With the sign bit flipped, signed values compare as unsigned ones.
  const uint64_t flip = is_signed(type) ? uint64_t{1} << (ptx::bits_of(type) - 1) : 0;
  switch (operation) {
    case Modifier::and_: return old & value;
    case Modifier::or_: return old | value;
    case Modifier::xor_: return old ^ value;
    case Modifier::add: return old + value;
    case Modifier::min: return std::min(old ^ flip, value ^ flip) ^ flip;
    case Modifier::max: return std::max(old ^ flip, value ^ flip) ^ flip;
    case Modifier::inc: return old >= value ? 0 : old + 1;
    case Modifier::dec: return old == 0 || old > value ? value : old - 1;
    default: return value;
  }
}

void Reduction::apply(std::byte* target, const std::byte* values, size_t size) const {
  const size_t step = bytes();
  for (size_t offset = 0; offset + step <= size; offset += step) {
    uint64_t old = 0;
    uint64_t value = 0;
    std::memcpy(&old, target + offset, step);
    std::memcpy(&value, values + offset, step);
    const uint64_t result = combine(old, value, false);
    std::memcpy(target + offset, &result, step);
  }
}

}  // namespace warploom::emulator

#pragma once

#include <bit>
#include <cstdint>
#include <span>

#include "warploom/diagnostic.hpp"

namespace warploom::ptx {

/// An interned string of one module. These are dense, so they index tables; 0 is the empty string.
using WordId = uint32_t;

/// An identifier, as a stem and the number that ends it: `%r17` is (`%r`, 17), and `$L__BB0_2` is
/// (`$L__BB0_`, 2).
///
/// A million registers so share one interned string, and finding `%r17` in `.reg .b32 %r<20>` is a
/// comparison. The number is the longest run of at most nine final digits with no leading zero: `%r007` is
/// (`%r00`, 7).
struct Name {
  static constexpr uint32_t no_number = UINT32_MAX;

  WordId stem = 0;
  uint32_t number = no_number;

  constexpr explicit operator bool() const { return stem != 0; }
  constexpr bool has_number() const { return number != no_number; }
  /// This stem with another number. The stem must not end in a digit.
  constexpr Name numbered(uint32_t other) const { return {stem, other}; }
  /// Equal for equal names only, for hashing.
  constexpr uint64_t key() const { return uint64_t{stem} << 32 | number; }
  constexpr bool operator==(const Name&) const = default;
};

/// An operand of an instruction, an initializer, or a datum of a debug section. Constant expressions are
/// folded.
struct Operand {
  enum class Kind : uint8_t {
    name,  ///< `%r1`, `!%p`, `%tid.x`, `%r2.b0`, `table+8`: `name`, `negated`, `suffix`, `value` (the offset)
    integer,  ///< `value`; `is_unsigned` for `1U`
    f32,      ///< `0f3F800000`: `value` holds the bits
    f64,      ///< `0d3FF0000000000000` and `1.0`: `value` holds the bits
    sink,     ///< `_`
    address,  ///< `[%rd1+8]`, `[table]`, `[256]` (no name), `[%rd1].unified` (`suffix`): `name`, `value`
    generic,  ///< `generic(table)+8`: `name`, `value`
    // The kinds below have elements().
    vector,      ///< `{a, b}`
    pair,        ///< `a|b`
    list,        ///< `(a, b)` of a call
    tuple,       ///< `[map, {x, y}]` and `[texture, sampler, {x}]`; the first element is of kind `name`
    subscript,   ///< `table[3]` and `table[%r1+1]`: the array and the index
    masked,      ///< `0xFF00(table+8)` of an initializer: the mask and the address
    assignment,  ///< `filter_mode = nearest` of an initializer: the member and its value
    difference,  ///< `end-begin` of a debug section: the two labels
  };

  Kind kind = Kind::sink;
  bool negated = false;  ///< `!%p`
  bool minus = false;    ///< `-%r1`, of the video instructions
  bool is_unsigned = false;
  union {
    WordId suffix = 0;  ///< what follows the name's dot, as `x` of `%tid.x`; for kinds without elements
    uint32_t count;     ///< for kinds with elements
  };
  Name name;
  union {
    int64_t value = 0;
    const Operand* first;
  };
  Position position;

  constexpr bool has_elements() const { return kind >= Kind::vector; }
  constexpr bool is_constant() const {
    return kind == Kind::integer || kind == Kind::f32 || kind == Kind::f64;
  }
  constexpr std::span<const Operand> elements() const {
    return has_elements() ? std::span(first, count) : std::span<const Operand>();
  }
};
static_assert(sizeof(Operand) == 32);

/// A register, special register, variable, label or function.
constexpr Operand named(Name name, int64_t offset = 0) {
  return {.kind = Operand::Kind::name, .suffix = 0, .name = name, .value = offset};
}
/// `!predicate`
constexpr Operand negated(Name predicate) {
  return {.kind = Operand::Kind::name, .negated = true, .suffix = 0, .name = predicate, .value = 0};
}
constexpr Operand integer(int64_t value) {
  return {.kind = Operand::Kind::integer, .suffix = 0, .value = value};
}
constexpr Operand real(float value) {
  return {.kind = Operand::Kind::f32, .suffix = 0, .value = std::bit_cast<uint32_t>(value)};
}
constexpr Operand real(double value) {
  return {.kind = Operand::Kind::f64, .suffix = 0, .value = std::bit_cast<int64_t>(value)};
}
constexpr Operand sink() { return {.kind = Operand::Kind::sink, .suffix = 0, .value = 0}; }
/// `[base+offset]`
constexpr Operand address(Name base, int64_t offset = 0) {
  return {.kind = Operand::Kind::address, .suffix = 0, .name = base, .value = offset};
}

}  // namespace warploom::ptx

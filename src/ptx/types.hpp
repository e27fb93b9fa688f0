#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace warploom::ptx {

// clang-format off
/// Every type of PTX, with its width in bits. A declaration takes only the fundamental and the opaque ones.
#define WARPLOOM_PTX_TYPES(X)                                                                       \
  X(pred, 1)                                                                                        \
  X(b8, 8) X(b16, 16) X(b32, 32) X(b64, 64) X(b128, 128)                                            \
  X(u8, 8) X(u16, 16) X(u32, 32) X(u64, 64)                                                         \
  X(s8, 8) X(s16, 16) X(s32, 32) X(s64, 64)                                                         \
  X(f16, 16) X(f16x2, 32) X(f32, 32) X(f64, 64)                                                     \
  X(texref, 64) X(samplerref, 64) X(surfref, 64)                                                    \
  X(b1, 1) X(u2, 2) X(s2, 2) X(u4, 4) X(s4, 4) X(u16x2, 32) X(s16x2, 32)                            \
  X(bf16, 16) X(bf16x2, 32) X(tf32, 32) X(f32x2, 64)                                                \
  X(e4m3, 8) X(e5m2, 8) X(e2m3, 6) X(e3m2, 6) X(e2m1, 4) X(ue8m0, 8) X(ue4m3, 8)                    \
  X(e4m3x2, 16) X(e5m2x2, 16) X(e2m3x2, 16) X(e3m2x2, 16) X(e2m1x2, 8) X(ue8m0x2, 16)               \
  X(e4m3x4, 32) X(e5m2x4, 32) X(e2m3x4, 32) X(e3m2x4, 32) X(e2m1x4, 16)
// clang-format on

enum class Type : uint8_t {
  none,
#define WARPLOOM_ENUMERATOR(name, bits) name,
  WARPLOOM_PTX_TYPES(WARPLOOM_ENUMERATOR)
#undef WARPLOOM_ENUMERATOR
};

constexpr int bits_of(Type type) {
#define WARPLOOM_BITS(name, bits) bits,
  constexpr uint8_t widths[] = {0, WARPLOOM_PTX_TYPES(WARPLOOM_BITS)};
#undef WARPLOOM_BITS
  return widths[static_cast<int>(type)];
}

constexpr bool is_fundamental(Type type) { return type >= Type::pred && type <= Type::f64; }
constexpr bool is_opaque(Type type) { return type >= Type::texref && type <= Type::surfref; }

/// A state space that a variable can be declared in.
enum class Space : uint8_t { none, reg, sreg, constant, global, local, param, shared, tex };

enum class Linkage : uint8_t { none, external, visible, weak, common };

/// A directive between a function's parameters and its body.
enum class Tuning : uint8_t {
  maxnreg,
  maxntid,
  reqntid,
  minnctapersm,
  maxnctapersm,
  noreturn,
  abi_preserve,
  abi_preserve_control,
  reqnctapercluster,
  explicitcluster,
  maxclusterrank,
  blocksareclusters,
};

// Spellings, each without its leading dot.
std::string_view name_of(Type type);
std::string_view name_of(Space space);
std::string_view name_of(Linkage linkage);
std::string_view name_of(Tuning tuning);
std::optional<Type> type_named(std::string_view name);
std::optional<Space> space_named(std::string_view name);
std::optional<Linkage> linkage_named(std::string_view name);
std::optional<Tuning> tuning_named(std::string_view name);

}  // namespace warploom::ptx

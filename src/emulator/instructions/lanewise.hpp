#pragma once

#include <utility>

#include "emulator/machine/warp.hpp"
#include "emulator/simd.hpp"
#include "emulator/translate/translator.hpp"

// Makes a handler of a function of one lane's values. The function runs for every lane, also the inactive
// ones, so it has to be defined for all inputs.

namespace warploom::emulator {

using u32 = uint32_t;
using s32 = int32_t;
using u64 = uint64_t;
using s64 = int64_t;

/// A source's lanes, as values of some type.
template <typename Value>
class Input {
 public:
  Input(const Warp& warp, Slot slot) : lanes_(reinterpret_cast<const Kept*>(warp.words(slot))) {}
  Value operator[](int lane) const { return static_cast<Value>(lanes_[lane]); }

 private:
  using Kept [[gnu::may_alias]] = Stored<Value>;
  const Kept* lanes_;
};

template <>
class Input<bool> {
 public:
  Input(const Warp& warp, Slot slot) : mask_(warp.predicate(slot)) {}
  bool operator[](int lane) const { return has_lane(mask_, lane); }

 private:
  LaneMask mask_;
};

template <auto Function, typename... Sources>
struct LanewiseHandler {
  using Result = decltype(Function(Sources()...));
  static constexpr Width width = std::is_same_v<Result, bool> ? Width::predicate
                                 : sizeof(Result) == 8        ? Width::wide
                                                              : Width::word;

  static void run(Warp& warp, const Op& op, LaneMask lanes) {
    bind(warp, op.slots.data(), lanes, std::index_sequence_for<Sources...>());
  }

  template <size_t... Index>
  [[gnu::always_inline]] static void bind(Warp& warp, const Slot* slots, LaneMask lanes,
                                          std::index_sequence<Index...> /*indices*/) {
    apply(warp, slots[0], lanes, Input<Sources>(warp, slots[1 + Index])...);
  }

  [[gnu::always_inline]] static void apply(Warp& warp, Slot result, LaneMask lanes,
                                           Input<Sources>... inputs) {
    if constexpr (width == Width::predicate) {
      warp.set_predicate(result, lanes_where([&](int lane) { return Function(inputs[lane]...); }), lanes);
    } else {
      alignas(64) Lanes<Stored<Result>> values;
      for (int lane = 0; lane < warp_size; ++lane)
        values[lane] = static_cast<Stored<Result>>(Function(inputs[lane]...));
      warp.write(result, values, lanes);
    }
  }
};

/// For what kernels do often: compiled for each level of vector instructions.
template <auto Function, typename... Sources>
Lanewise common() {
  using Handler = LanewiseHandler<Function, Sources...>;
  return {vectorised<Handler::run>(), Handler::width};
}

/// For the rest: compiled once.
template <auto Function, typename... Sources>
Lanewise rare() {
  using Handler = LanewiseHandler<Function, Sources...>;
  return {Handler::run, Handler::width};
}

/// Calls `make` with a value of the C++ type of an integer type. Narrower types count as 32 bits wide.
template <typename Make>
Lanewise by_integer(ptx::Type type, Make make) {
  const bool is_signed = type >= ptx::Type::s8 && type <= ptx::Type::s64;
  if (ptx::bits_of(type) == 64) return is_signed ? make(s64{0}) : make(u64{0});
  return is_signed ? make(s32{0}) : make(u32{0});
}

/// The same where the sign is no matter.
template <typename Make>
Lanewise by_width(ptx::Type type, Make make) {
  return ptx::bits_of(type) == 64 ? make(u64{0}) : make(u32{0});
}

template <typename Make>
Lanewise by_real(ptx::Type type, Make make) {
  return type == ptx::Type::f64 ? make(0.0) : make(0.0F);
}

}  // namespace warploom::emulator

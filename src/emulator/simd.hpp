#pragma once

#include <cstdint>

// Hot loops are written once, as plain C++, and compiled for each level of vector instructions. All levels
// give the same bits.

namespace warploom::emulator {

enum class SimdLevel : uint8_t { portable, avx2, avx512 };

/// The best that this CPU has, unless the environment variable WARPLOOM_SIMD names a lower one.
SimdLevel simd_level();

template <auto Function>
struct Vectorised;

template <typename Result, typename... Arguments, Result (*Function)(Arguments...)>
struct Vectorised<Function> {
  [[gnu::flatten]] static Result portable(Arguments... arguments) { return Function(arguments...); }
#if defined(__x86_64__)
  [[gnu::flatten, gnu::target("avx2,fma,bmi,bmi2,popcnt")]] static Result avx2(Arguments... arguments) {
    return Function(arguments...);
  }
  [[gnu::flatten, gnu::target("avx512f,avx512vl,avx512bw,avx512dq,fma,bmi,bmi2,popcnt")]] static Result
  avx512(Arguments... arguments) {
    return Function(arguments...);
  }
#endif
};

/// `Function`, with all that it calls inline, as compiled for `level`.
template <auto Function>
decltype(Function) vectorised([[maybe_unused]] SimdLevel level = simd_level()) {
#if defined(__x86_64__)
  if (level == SimdLevel::avx512) return Vectorised<Function>::avx512;
  if (level == SimdLevel::avx2) return Vectorised<Function>::avx2;
#endif
  return Vectorised<Function>::portable;
}

}  // namespace warploom::emulator

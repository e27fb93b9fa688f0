#include "emulator/simd.hpp"

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "support/fail.hpp"

namespace warploom::emulator {
namespace {

SimdLevel best_of_cpu() {
#if defined(__x86_64__)
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2")) {
    return SimdLevel::portable;
  }
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
  return avx512 ? SimdLevel::avx512 : SimdLevel::avx2;
#else
  return SimdLevel::portable;
#endif
}

SimdLevel most_allowed() {
  const char* setting = std::getenv("WARPLOOM_SIMD");
  const std::string_view wanted = setting == nullptr ? "" : setting;
  if (wanted == "portable") return SimdLevel::portable;
  if (wanted == "avx2") return SimdLevel::avx2;
  if (wanted.empty() || wanted == "avx512") return SimdLevel::avx512;
  fail<EnvironmentError>("WARPLOOM_SIMD is '{}'; it takes portable, avx2 or avx512", wanted);
}

}  // namespace

SimdLevel simd_level() {
  static const SimdLevel level = std::min(best_of_cpu(), most_allowed());
  return level;
}

}  // namespace warploom::emulator

#pragma once

#include <span>

#include "warploom/device.hpp"

namespace warploom {

inline constexpr int warp_size = 32;
inline constexpr int warpgroup_size = 128;

inline constexpr Arch sm_75{75};
inline constexpr Arch sm_80{80};
inline constexpr Arch sm_89{89};
inline constexpr Arch sm_90{90};
inline constexpr Arch sm_90a{90, Arch::Suffix::specific};

/// Whether code for `target` may use what `required` introduced. sm_100 has sm_90's instructions, but not
/// sm_90a's.
constexpr bool provides(Arch target, Arch required) {
  switch (required.suffix) {
    case Arch::Suffix::none: return target.number >= required.number;
    case Arch::Suffix::family:
      return target.suffix != Arch::Suffix::none && target.number / 10 == required.number / 10 &&
             target.number >= required.number;
    case Arch::Suffix::specific: return target == required;
  }
  return false;
}

}  // namespace warploom

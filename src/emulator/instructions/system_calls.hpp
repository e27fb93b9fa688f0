#pragma once

#include <string_view>

#include "emulator/machine/warp.hpp"

namespace warploom::emulator {

/// A function that the driver supplies, called by one thread.
using SystemCall = uint64_t (*)(Warp& warp, const Op& op, int lane, const std::array<uint64_t, 4>& arguments);

/// `vprintf`, `__assertfail`, `malloc` or `free`; else null.
SystemCall system_call_named(std::string_view name);

}  // namespace warploom::emulator

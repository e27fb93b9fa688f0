#pragma once

#include <string>

#include "runtime/gpu.hpp"
#include "warploom/emulate.hpp"

namespace warploom::runtime {

/// Runs on a GPU what `emulate` runs on the CPU: copies the buffers and variables there, launches, and copies
/// them back. `file` names the module in errors.
void launch_on_gpu(const Gpu& gpu, const std::string& ptx, const HostLaunch& launch,
                   const std::string& file = {});

}  // namespace warploom::runtime

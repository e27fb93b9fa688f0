#pragma once

#include <string>

#include "kernels/config.hpp"
#include "ptx/module.hpp"

namespace warploom::kernels {

/// The kernel's optimised IR, as text.
std::string generate_ir(const KernelConfig& config);

/// A module with one entry, called `name(config)`.
ptx::Module generate_ptx(const KernelConfig& config);

}  // namespace warploom::kernels

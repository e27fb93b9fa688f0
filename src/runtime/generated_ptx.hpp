#pragma once

#include <string>

#include "kernels/config.hpp"

namespace warploom::runtime {

std::string generated_ptx(const kernels::KernelConfig& config);

/// Runs the checker on PTX of our own. An error in it is our bug, and an InternalError.
void check_generated(const std::string& ptx);

}  // namespace warploom::runtime

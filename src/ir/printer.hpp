#pragma once

#include <string>

#include "ir/kernel.hpp"

namespace warploom::ir {

/// The kernel as text, with its values numbered in program order.
std::string to_string(const Kernel& kernel);

}  // namespace warploom::ir

#pragma once

#include <string>

#include "warploom/device.hpp"

namespace warploom::kernels {

/// Everything that a kernel's PTX depends on. Sizes, strides and addresses are launch arguments.
struct KernelConfig {
  Arch arch;

  bool operator==(const KernelConfig&) const = default;
};

/// The entry's name: an identifier that differs between any two configurations.
std::string name(const KernelConfig& config);

}  // namespace warploom::kernels

#pragma once

#include <span>

#include "warploom/device.hpp"

namespace warploom {

/// The GPUs that can be planned for by name. The first of each architecture is its usual one.
std::span<const Device> listed_devices();

}  // namespace warploom

#pragma once

#include "warploom/check.hpp"

namespace warploom {

/// Throws an InputError for a code or an architecture that does not exist, or a tile of impossible size.
void validate(const CheckOptions& options);

}  // namespace warploom

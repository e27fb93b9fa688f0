#pragma once

#include <vector>

#include "ptx/isa/resolve.hpp"

namespace warploom::emulator {

/// For each register, the variable whose address, plus some number, is all that it ever holds; or none.
std::vector<ptx::Symbol> origins_of(const ptx::ResolvedFunction& function);

}  // namespace warploom::emulator

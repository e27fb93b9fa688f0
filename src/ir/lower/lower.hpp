#pragma once

#include "ir/kernel.hpp"
#include "ptx/module.hpp"

namespace warploom::ir {

/// A module with the verified kernel as its one entry. A promoted local keeps one register for each scalar
/// from start to end, and matrix ops name those registers, so no accumulator is ever copied behind a wgmma's
/// back.
ptx::Module lower(const Kernel& kernel);

/// Verifies, optimises and lowers.
ptx::Module compile(Kernel kernel);

}  // namespace warploom::ir

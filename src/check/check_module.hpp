#pragma once

#include "ptx/module.hpp"
#include "warploom/check.hpp"

namespace warploom {

/// `check` for a module that is already data. The findings of a generated module, which has no positions,
/// point into `ptx::print(module)`.
CheckReport check(const ptx::Module& module, const CheckOptions& options = {});

}  // namespace warploom

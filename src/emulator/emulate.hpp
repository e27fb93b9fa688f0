#pragma once

#include "ptx/module.hpp"
#include "warploom/emulate.hpp"

namespace warploom {

/// The same on a module that is data already. Reports give its own positions, so a generated module should be
/// printed and parsed if they are to name lines.
Emulation emulate(const ptx::Module& module, const HostLaunch& launch, const EmulationOptions& options = {});

}  // namespace warploom

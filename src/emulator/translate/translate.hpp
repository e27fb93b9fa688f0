#pragma once

#include "emulator/launch.hpp"
#include "emulator/program.hpp"
#include "emulator/translate/variables.hpp"

namespace warploom::emulator {

/// What a program is specialised to.
struct Setting {
  const ptx::ResolvedModule& module;
  const ptx::Function& kernel;
  const ModuleVariables& variables;
  const PackedParameters& parameters;
  const Device& device;
  const EmulationOptions& options;
  uint64_t dynamic_shared_bytes;
};

/// Translates the kernel and every function that it can reach. An instruction that is not emulated becomes an
/// op that says so when it is executed; one that is not PTX is an InputError now.
Program translate(const Setting& setting);

}  // namespace warploom::emulator

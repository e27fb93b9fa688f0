#pragma once

#include <string>
#include <vector>

#include "warploom/device.hpp"

namespace warploom::runtime {

struct Cubin {
  std::string image;
  std::string log;  ///< What the assembler said, with each kernel's registers and spills.

  bool operator==(const Cubin&) const = default;
};

/// The options that `assemble` gives the assembler.
std::vector<std::string> assembler_options(Arch arch);

/// Whether `assemble` has anything to assemble with.
bool has_assembler();

/// Assembles a whole module with the driver's JIT compiler, or with `ptxas` from the PATH where there is no
/// driver. It needs no GPU and no context, and threads may call it at once.
///
/// The compiler is called through its own library. `cuLinkAddData`, the driver's only call that hands back a
/// cubin, compiles relocatable code, in which `setmaxnreg` is ignored and wgmma then serialised.
///
/// Throws an EnvironmentError that holds the assembler's messages.
Cubin assemble(const std::string& ptx, Arch arch);

/// The lines of a log that tell of slow code: spills, and the C75xx messages about wgmma and `setmaxnreg`.
std::vector<std::string> performance_warnings(const std::string& log);

}  // namespace warploom::runtime

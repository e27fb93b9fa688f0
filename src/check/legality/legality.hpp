#pragma once

#include <optional>
#include <vector>

#include "ptx/isa/resolve.hpp"
#include "warploom/diagnostic.hpp"

namespace warploom::legality {

/// What one function needs, counting what it calls.
struct FunctionNeeds {
  ptx::Requirement requirement;  ///< its least targets and `.version`
  uint64_t static_shared_bytes = 0;
};

struct Verdict {
  std::vector<Diagnostic> diagnostics;   ///< with no file name, in no order
  std::vector<FunctionNeeds> functions;  ///< of each of the module's
  int unchecked = 0;  ///< instructions that we do not know, in a module whose `.version` is newer than ours
};

/// Finds what `ptxas -c -arch=ARCH` rejects in a module that has parsed. With no `arch`, it is the module's
/// own target.
Verdict judge(const ptx::ResolvedModule& resolved, std::optional<Arch> arch = {});

}  // namespace warploom::legality

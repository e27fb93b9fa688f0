#pragma once

#include <vector>

#include "kernels/plan.hpp"
#include "ptx/module.hpp"
#include "warploom/diagnostic.hpp"
#include "warploom/matmul.hpp"

namespace warploom::runtime {

/// Any plan, ready to run on the CPU as a GPU of `arch` would run it.
class EmulatedPlan {
 public:
  enum class Checks : uint8_t {
    bounds,  ///< Only what costs nothing.
    strict,  ///< Races, missing waits and uninitialised memory too, and whatever bends the manual.
  };

  EmulatedPlan(const Problem& problem, kernels::Plan plan, Arch arch);

  /// Returns the first launch's findings that has any, with the lines that `emit` gives its PTX.
  std::vector<Diagnostic> run(const Operands& operands, Checks checks, const Progress& progress = {}) const;

  const kernels::Plan& plan() const { return plan_; }
  const CompileTimes& times() const { return times_; }

 private:
  Problem problem_;
  kernels::Plan plan_;
  Arch arch_;
  std::vector<const ptx::Module*> modules_;  ///< One for each launch, kept for the process.
  CompileTimes times_;
};

}  // namespace warploom::runtime

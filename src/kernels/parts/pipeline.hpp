#pragma once

#include <optional>

#include "kernels/parameters.hpp"

// A pipeline gives the threads their roles, and moves the stages between the loaders and the multiplier.
namespace warploom::kernels {

/// All warps load and multiply, a few steps apart, with one block barrier a step.
void build_multistage_pipeline(const Parameters& parameters, const MatmulConfig& config);

/// One thread loads by TMA, and warpgroups multiply. Each stage has a "full" and an "empty" mbarrier.
void build_specialised_pipeline(const Parameters& parameters, const MatmulConfig& config);

int specialised_barrier_bytes(const MatmulConfig& config);

/// How the specialised pipeline's ends overlap the kernels before and after it, in steps.
struct Overlap {
  int prefetch_a = 0;  ///< Brought into L2 while the kernel before is still running.
  int prefetch_b = 0;
  int release_lead = 1;  ///< The next kernel may start when a block has this many left to load.

  void add_arguments(NamedArguments& arguments, int64_t steps) const;
};

/// How the specialised pipeline shares out a block's threads and registers.
struct Roles {
  int threads;
  int producer_registers;  ///< Zero if every thread keeps the registers that it starts with.
  int consumer_registers;
};

/// Nothing if the consumers' registers cannot hold the tile.
std::optional<Roles> specialised_roles(const MatmulConfig& config);

}  // namespace warploom::kernels

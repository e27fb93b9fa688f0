#pragma once

#include <array>
#include <memory>

#include "kernels/parts/loader.hpp"
#include "kernels/parts/scheduler.hpp"

// A pipeline gives the threads their roles, and moves the stages between the loaders and the multiplier.
namespace warploom::kernels {

/// The ring of stages in shared memory, each a tile of A and one of B, with the loaders that fill them.
class Stages {
 public:
  Stages(const Parameters& parameters, const MatmulConfig& config);

  ir::Value memory() const { return memory_; }
  ir::Value tile(Side side, ir::Value stage) const;

  // As the loaders' functions, for both operands of the output tile at `origin`.
  void prepare() const;
  void prefetch(ir::Position origin, ir::Value k) const;
  void load(ir::Value stage, ir::Position origin, ir::Value k, ir::Value barrier = {}) const;

 private:
  const MatmulConfig& config_;
  ir::Value memory_;
  std::unique_ptr<Loader> a_;
  std::unique_ptr<Loader> b_;
};

/// All warps load and multiply, a few steps apart, with one block barrier a step.
void build_multistage_pipeline(const Parameters& parameters, const MatmulConfig& config);

/// One thread loads by TMA, and warpgroups multiply. Each stage has a "full" and an "empty" mbarrier.
void build_specialised_pipeline(const Parameters& parameters, const MatmulConfig& config);

/// How the specialised pipeline shares out a block's threads and registers.
struct Roles {
  int threads;
  int producer_registers;  ///< Zero if every thread keeps the registers that it starts with.
  int consumer_registers;
};

/// Nothing if the consumers' registers cannot hold the tile.
std::optional<Roles> specialised_roles(const MatmulConfig& config);

}  // namespace warploom::kernels

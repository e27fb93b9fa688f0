#pragma once

#include <memory>

#include "kernels/parts/accumulator.hpp"

namespace warploom::kernels {

/// Multiplies one stage's tiles into a group's accumulator, with one family of instructions.
class Multiplier {
 public:
  static std::unique_ptr<Multiplier> make(ir::Builder& builder, const MatmulConfig& config,
                                          const Accumulator& accumulator);
  virtual ~Multiplier() = default;

  virtual void begin_tile() const {}
  /// Starts the tile's step of that index.
  virtual void multiply(ir::Value a, ir::Value b, ir::Value step) const = 0;
  /// Waits until all but the last `pending` steps have read their tiles and added their products.
  virtual void wait(int /*pending*/) const {}
};

}  // namespace warploom::kernels

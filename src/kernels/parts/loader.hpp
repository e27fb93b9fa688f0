#pragma once

#include <memory>

#include "ir/tiles.hpp"
#include "kernels/job.hpp"
#include "kernels/parameters.hpp"

namespace warploom::kernels {

enum class Side : uint8_t { a, b };

/// One stage's tile of an operand in shared memory: rows are m or n, and columns are k.
ir::Tile operand_tile(const MatmulConfig& config, Side side);

/// Brings one operand's tiles into shared memory, with zeros for what lies outside the matrix.
class Loader {
 public:
  static void add_arguments(NamedArguments& arguments, const MatmulConfig& config, Side side,
                            const BufferMatrix& view, int l2_promotion_bytes);
  static std::unique_ptr<Loader> make(const Parameters& parameters, const MatmulConfig& config, Side side);
  virtual ~Loader() = default;

  /// Warms what the first load will need. These two touch no data, so they may come before `grid_wait`.
  virtual void prepare() const {}
  virtual void prefetch(ir::Position /*origin*/) const {}

  /// Starts to load the tile at `origin`. A TMA loader is called by one thread, and completes on `barrier`.
  /// Any other is called by the whole block, and completes with its next group of copies.
  virtual void load(ir::Value tile, ir::Position origin, ir::Value barrier) const = 0;
};

}  // namespace warploom::kernels

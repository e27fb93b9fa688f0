#pragma once

#include <memory>

#include "kernels/parts/global_matrix.hpp"

namespace warploom::kernels {

/// One of the matrices that a stage holds a tile of: A, B, or a half of B.
struct Source {
  enum class Side : uint8_t { a, b };

  Side side = Side::a;
  int half = 0;
};

std::vector<Source> sources_of(const MatmulConfig& config);

/// One stage's tile of an operand in shared memory: rows are m or n, and columns are k. B's halves lie one
/// above the other.
ir::Tile operand_tile(const MatmulConfig& config, Source::Side side);

/// How TMA loads go through L2.
struct CacheUse {
  int promotion_bytes = 0;
  bool streams_a = false;  ///< The operand is read once, so its lines are the first to be evicted.
  bool streams_b = false;
};

/// Brings one source's tiles into shared memory, with zeros past the end of K. Rows past the matrix's last
/// may be left as they were, since they only reach results that are never written.
class Loader {
 public:
  static void add_arguments(NamedArguments& arguments, const MatmulConfig& config, Source source,
                            const BufferMatrix& matrix, CacheUse cache);
  static std::unique_ptr<Loader> make(const Parameters& parameters, const MatmulConfig& config,
                                      Source source);
  virtual ~Loader() = default;

  /// Warms what the first load will need. These two touch no data, so they may come before `grid_wait`.
  virtual void prepare() const {}
  virtual void prefetch(Place /*origin*/) const {}

  /// What a TMA load of the tile at `origin` counts on its barrier.
  virtual ir::Value bytes(Place origin) const { return origin.batch.builder().u32(0); }

  /// Starts to load the tile at `origin`. A TMA loader is called by one thread, and completes on `barrier`.
  /// Any other is called by the whole block, and completes with its next group of copies.
  virtual void load(ir::Value tile, Place origin, ir::Value barrier) const = 0;
};

}  // namespace warploom::kernels

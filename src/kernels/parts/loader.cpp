#include "kernels/parts/loader.hpp"

#include "formats/element.hpp"
#include "ir/hardware.hpp"
#include "kernels/parts/global_matrix.hpp"
#include "kernels/parts/scheduler.hpp"

namespace warploom::kernels {

using ir::Position;
using ir::Value;

namespace {

const MatrixConfig& matrix_of(const MatmulConfig& config, Side side) {
  return side == Side::a ? config.a : config.b;
}

std::string name_of(Side side) { return side == Side::a ? "a" : "b"; }

/// The blocks of a cluster that need the same tile: for A, those along n.
int sharers(const MatmulConfig& config, Side side) {
  return side == Side::a ? config.cluster.n : config.cluster.m;
}

/// Each of the blocks that need a tile loads one share of it for them all.
class TmaLoader final : public Loader {
 public:
  TmaLoader(const Parameters& parameters, const MatmulConfig& config, Side side)
      : matrix_(parameters[name_of(side) + "_map"], operand_tile(config, side), sharers(config, side)),
        eviction_(matrix_of(config, side).eviction) {
    ir::Builder& b = parameters.builder();
    const ClusterPlace place(b, config.cluster);
    const int rank_step = side == Side::a ? config.cluster.m : 1;
    int pattern = 0;
    for (int sharer = 0; sharer < sharers(config, side); ++sharer) pattern |= 1 << sharer * rank_step;
    share_ = side == Side::a ? place.n : place.m;
    blocks_ = pattern == 1 ? b.u32(0)
                           : b.u32(pattern) << (b.special(ir::Special::cluster_rank) - share_ * rank_step);
  }

  void prepare() const override { tma_prefetch_map(matrix_.map()); }

  void prefetch(Position origin) const override {
    matrix_.for_each_box(origin, share_,
                         [&](Value position, Value) { tma_prefetch(matrix_.map(), position); });
  }

  void load(Value tile, Position origin, Value barrier) const override {
    matrix_.for_each_box(origin, share_, [&](Value position, Value bytes) {
      tma_load(matrix_.map(), position, tile + bytes, barrier, blocks_, eviction_);
    });
  }

 private:
  MappedMatrix matrix_;
  ir::Eviction eviction_;
  Value share_;
  Value blocks_;
};

/// The block's threads copy the tile. Addresses are clamped into the matrix, so no load needs a branch.
class ThreadLoader final : public Loader {
 public:
  ThreadLoader(const Parameters& parameters, const MatmulConfig& config, Side side)
      : matrix_(parameters, name_of(side)),
        is_async_(matrix_of(config, side).transfer == Transfer::async_copy),
        threads_(config.multiplying_threads()) {}

  void load(Value tile, Position origin, Value /*barrier*/) const override {
    ir::Builder& b = tile.builder();
    const ir::Tile& shape = tile.tile();
    const int size = bytes(shape.element);
    const int run = is_async_ ? 16 / size : 1;
    const Layout layout = coalesced_layout(shape, threads_, run);
    const Position own = locate(layout, b.special(ir::Special::thread));
    std::vector<Value> elements;
    for (int index = 0; index < 1 << layout.inner.size(); ++index) {
      const Position position = origin + own + layout(0, index);
      const Value inside = matrix_.contains(position);
      if (is_async_) {
        const Value left =
            matrix_.line_length(shape.column_major) - (shape.column_major ? position.row : position.column);
        const Value source =
            matrix_.address({select(inside, position.row, 0), select(inside, position.column, 0)});
        copy_async(address_of(tile, own, layout(0, index)), source, select(inside, min(left, run) * size, 0),
                   16);
      } else {
        elements.push_back(
            select(inside, ir::load(matrix_.address(matrix_.clamp(position)), ir::Scalar::u16), 0));
      }
    }
    // The stores come last, so that all of the loads are in flight together.
    for (int index = 0; index < std::ssize(elements); ++index)
      store(address_of(tile, own, layout(0, index)), elements[index]);
  }

 private:
  StridedMatrix matrix_;
  bool is_async_;
  int threads_;
};

}  // namespace

ir::Tile operand_tile(const MatmulConfig& config, Side side) {
  const MatrixConfig& matrix = matrix_of(config, side);
  return ir::shared_tile(matrix.element, side == Side::a ? config.tile.m : config.tile.n, config.tile.k,
                         matrix.column_major);
}

void Loader::add_arguments(NamedArguments& arguments, const MatmulConfig& config, Side side,
                           const BufferMatrix& view, int l2_promotion_bytes) {
  if (matrix_of(config, side).transfer == Transfer::tma) {
    MappedMatrix::add_arguments(arguments, name_of(side) + "_map", view, operand_tile(config, side),
                                sharers(config, side), l2_promotion_bytes);
  } else {
    StridedMatrix::add_arguments(arguments, name_of(side), view);
  }
}

std::unique_ptr<Loader> Loader::make(const Parameters& parameters, const MatmulConfig& config, Side side) {
  if (matrix_of(config, side).transfer == Transfer::tma)
    return std::make_unique<TmaLoader>(parameters, config, side);
  return std::make_unique<ThreadLoader>(parameters, config, side);
}

}  // namespace warploom::kernels

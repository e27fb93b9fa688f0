#include "kernels/parts/loader.hpp"

#include "formats/element.hpp"
#include "ir/hardware.hpp"
#include "kernels/parts/scheduler.hpp"

namespace warploom::kernels {

using ir::Position;
using ir::Value;
using Side = Source::Side;

namespace {

const MatrixConfig& matrix_of(const MatmulConfig& config, Side side) {
  return side == Side::a ? config.a : config.b;
}

std::string name_of(Source source) {
  return source.side == Side::a ? "a" : source.half == 0 ? "b" : "b_second";
}

/// The blocks of a cluster that need the same tile: for A, those along n.
int sharers(const MatmulConfig& config, Side side) {
  return side == Side::a ? config.cluster.n : config.cluster.m;
}

ir::Tile source_tile(const MatmulConfig& config, Side side) {
  ir::Tile tile = operand_tile(config, side);
  if (side == Side::b) tile.rows = config.tile_width();
  return tile;
}

/// Each of the blocks that need a tile loads one share of it for them all.
class TmaLoader final : public Loader {
 public:
  TmaLoader(const Parameters& parameters, const MatmulConfig& config, Source source)
      : matrix_(parameters, name_of(source) + "_map", source_tile(config, source.side),
                sharers(config, source.side)),
        streams_(parameters[name_of(source) + "_streams"] != 0) {
    ir::Builder& b = parameters.builder();
    const ClusterPlace place(b, config.cluster);
    const int rank_step = source.side == Side::a ? config.cluster.m : 1;
    int pattern = 0;
    for (int sharer = 0; sharer < sharers(config, source.side); ++sharer) pattern |= 1 << sharer * rank_step;
    share_ = source.side == Side::a ? place.n : place.m;
    blocks_ = pattern == 1 ? b.u32(0)
                           : b.u32(pattern) << (b.special(ir::Special::cluster_rank) - share_ * rank_step);
  }

  void prepare() const override { tma_prefetch_map(matrix_.map()); }

  void prefetch(Place origin) const override {
    matrix_.for_each_box(origin, share_,
                         [&](Value position, Value) { tma_prefetch(matrix_.map(), position); });
  }

  void load(Value tile, Place origin, Value barrier) const override {
    ir::Builder& b = tile.builder();
    const Value policy =
        select(streams_, cache_policy(b, ir::Eviction::first), cache_policy(b, ir::Eviction::normal));
    matrix_.for_each_box(origin, share_, [&](Value position, Value bytes) {
      tma_load(matrix_.map(), position, tile + bytes, barrier, blocks_, policy);
    });
  }

 private:
  MappedMatrix matrix_;
  Value streams_;
  Value share_;
  Value blocks_;
};

/// The block's threads copy the tile: 16 bytes at a time by `cp.async`, or else element by element.
class ThreadLoader final : public Loader {
 public:
  ThreadLoader(const Parameters& parameters, const MatmulConfig& config, Source source)
      : matrix_(parameters, name_of(source)),
        is_async_(matrix_of(config, source.side).transfer == Transfer::async_copy),
        threads_(config.multiplying_threads()) {}

  void load(Value tile, Place origin, Value /*barrier*/) const override {
    const int run = is_async_ ? 16 / bytes(tile.tile().element) : 1;
    const Layout layout = coalesced_layout(tile.tile(), threads_, run);
    const Position own = locate(layout, tile.builder().special(ir::Special::thread));
    std::vector<Value> elements;
    for (int index = 0; index < 1 << layout.inner.size(); ++index) {
      const Coordinate offset = layout(0, index);
      if (is_async_) {
        copy_run(address_of(tile, own, offset), origin + own + offset, tile.tile(), run);
      } else {
        elements.push_back(matrix_.load(origin + own, offset, ir::Scalar::u16));
      }
    }
    // The stores come last, so that all of the loads are in flight together.
    for (int index = 0; index < std::ssize(elements); ++index)
      store(address_of(tile, own, layout(0, index)), elements[index]);
  }

 private:
  void copy_run(Value target, Place place, const ir::Tile& tile, int run) const {
    const Value inside = matrix_.contains(place.position);
    const Position left = matrix_.remaining(place.position);
    const Value valid = min(tile.column_major ? left.row : left.column, run).as(ir::Scalar::u32);
    // A copy of nothing gets an address in the matrix all the same.
    place.position = {select(inside, place.position.row, 0), select(inside, place.position.column, 0)};
    copy_async(target, matrix_.address(place), select(inside, valid * bytes(tile.element), 0), 16);
  }

  StridedMatrix matrix_;
  bool is_async_;
  int threads_;
};

}  // namespace

std::vector<Source> sources_of(const MatmulConfig& config) {
  std::vector<Source> sources{{Side::a}};
  for (int half = 0; half < config.epilogue->halves; ++half) sources.push_back({Side::b, half});
  return sources;
}

ir::Tile operand_tile(const MatmulConfig& config, Side side) {
  const MatrixConfig& matrix = matrix_of(config, side);
  if (side == Side::a)
    return ir::shared_tile(matrix.element, config.tile.m, config.tile.k, matrix.column_major);
  // No panel of a column-major tile may reach into both halves.
  ir::Tile tile = ir::shared_tile(matrix.element, matrix.column_major ? config.tile_width() : config.tile.n,
                                  config.tile.k, matrix.column_major);
  tile.rows = config.tile.n;
  return tile;
}

void Loader::add_arguments(NamedArguments& arguments, const MatmulConfig& config, Source source,
                           const BufferMatrix& matrix, CacheUse cache) {
  if (matrix_of(config, source.side).transfer == Transfer::tma) {
    MappedMatrix::add_arguments(arguments, name_of(source) + "_map", matrix, source_tile(config, source.side),
                                sharers(config, source.side), cache.promotion_bytes);
    arguments.add_count(name_of(source) + "_streams",
                        (source.side == Side::a ? cache.streams_a : cache.streams_b) ? 1 : 0);
  } else {
    StridedMatrix::add_arguments(arguments, name_of(source), matrix);
  }
}

std::unique_ptr<Loader> Loader::make(const Parameters& parameters, const MatmulConfig& config,
                                     Source source) {
  if (matrix_of(config, source.side).transfer == Transfer::tma)
    return std::make_unique<TmaLoader>(parameters, config, source);
  return std::make_unique<ThreadLoader>(parameters, config, source);
}

}  // namespace warploom::kernels

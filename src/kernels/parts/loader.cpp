#include "kernels/parts/loader.hpp"

#include "formats/element.hpp"
#include "ir/hardware.hpp"
#include "kernels/parts/scheduler.hpp"
#include "support/integers.hpp"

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
///
/// TMA takes five times as long to fill a row with zeros as to load one. So a box that would start past the
/// last row is left out, and the one that holds the last row comes through a second map, whose box ends
/// there.
class TmaLoader final : public Loader {
 public:
  static void add_arguments(NamedArguments& arguments, const MatmulConfig& config, Source source,
                            const BufferMatrix& matrix, CacheUse cache) {
    const std::string name = name_of(source);
    ir::Tile tile = source_tile(config, source.side);
    const int shares = sharers(config, source.side);
    MappedMatrix::add_arguments(arguments, name + "_map", matrix, tile, shares, cache.promotion_bytes);
    arguments.add_count(name + "_rows", matrix.rows);
    arguments.add_count(name + "_streams",
                        (source.side == Side::a ? cache.streams_a : cache.streams_b) ? 1 : 0);
    if (tile.column_major) return;
    tile.rows = static_cast<int>(round_up((matrix.rows - 1) % (tile.rows / shares) + 1, edge_unit));
    MappedMatrix::add_arguments(arguments, name + "_edge", matrix, tile, 1, cache.promotion_bytes);
  }

  TmaLoader(const Parameters& parameters, const MatmulConfig& config, Source source)
      : parameters_(parameters),
        name_(name_of(source)),
        tile_(source_tile(config, source.side)),
        shares_(sharers(config, source.side)),
        matrix_(parameters, name_ + "_map", tile_, shares_) {
    ir::Builder& b = parameters.builder();
    const ClusterPlace place(b, config.cluster);
    const int rank_step = source.side == Side::a ? config.cluster.m : 1;
    int pattern = 0;
    for (int sharer = 0; sharer < shares_; ++sharer) pattern |= 1 << sharer * rank_step;
    share_ = source.side == Side::a ? place.n : place.m;
    blocks_ = pattern == 1 ? b.u32(0)
                           : b.u32(pattern) << (b.special(ir::Special::cluster_rank) - share_ * rank_step);
  }

  void prepare() const override {
    tma_prefetch_map(matrix_.map());
    if (!tile_.column_major) tma_prefetch_map(parameters_[name_ + "_edge"]);
  }

  void prefetch(Place origin) const override {
    for_each_box(origin, [&](Value map, Value position, Value) { tma_prefetch(map, position); });
  }

  Value bytes(Place origin) const override {
    const Value rows = parameters_[name_ + "_rows"];
    const int unit = tile_.column_major ? tile_.panel_width() : edge_unit;
    return (min(rows - min(rows, origin.position.row), tile_.rows) + (unit - 1)) / unit *
           (tile_.bytes() / tile_.rows * unit);
  }

  void load(Value tile, Place origin, Value barrier) const override {
    ir::Builder& b = tile.builder();
    const Value policy = select(parameters_[name_ + "_streams"] != 0, cache_policy(b, ir::Eviction::first),
                                cache_policy(b, ir::Eviction::normal));
    for_each_box(origin, [&](Value map, Value position, Value bytes) {
      tma_load(map, position, tile + bytes, barrier, blocks_, policy);
    });
  }

 private:
  /// Results travel in pairs, and to a fold in fours, so the rows that share a unit with the last are defined
  /// too.
  static constexpr int edge_unit = 4;

  void for_each_box(Place origin,
                    const std::function<void(Value map, Value position, Value bytes)>& copy) const {
    ir::Builder& b = parameters_.builder();
    const Value rows = parameters_[name_ + "_rows"];
    if (tile_.column_major) {
      return matrix_.for_each_box(origin, share_, [&](Value position, Value bytes) {
        b.when(position[0] < rows, [&] { copy(matrix_.map(), position, bytes); });
      });
    }
    const Value first = origin.position.row + share_ * (tile_.rows / shares_);
    const Value map =
        select(first + tile_.rows / shares_ <= rows, matrix_.map(), parameters_[name_ + "_edge"]);
    b.when(first < rows, [&] {
      matrix_.for_each_box(origin, share_, [&](Value position, Value bytes) { copy(map, position, bytes); });
    });
  }

  const Parameters& parameters_;
  std::string name_;
  ir::Tile tile_;
  int shares_;
  MappedMatrix matrix_;
  Value share_;
  Value blocks_;
};

/// The block's threads copy the tile: in runs by `cp.async`, or else element by element.
class ThreadLoader final : public Loader {
 public:
  ThreadLoader(const Parameters& parameters, const MatmulConfig& config, Source source)
      : matrix_(parameters, name_of(source)),
        is_async_(matrix_of(config, source.side).transfer == Transfer::async_copy),
        copy_bytes_(matrix_of(config, source.side).copy_bytes),
        threads_(config.multiplying_threads()) {}

  void load(Value tile, Place origin, Value /*barrier*/) const override {
    const int run = is_async_ ? copy_bytes_ / warploom::bytes(tile.tile().element) : 1;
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
    copy_async(target, matrix_.address(place), select(inside, valid * warploom::bytes(tile.element), 0),
               copy_bytes_);
  }

  StridedMatrix matrix_;
  bool is_async_;
  int copy_bytes_;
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
    TmaLoader::add_arguments(arguments, config, source, matrix, cache);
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

#include "kernels/parts/multiplier.hpp"

#include "ir/hardware.hpp"
#include "support/fail.hpp"

namespace warploom::kernels {

using ir::Value;

namespace {

MmaInstruction instruction_for(const MatmulConfig& config, int n) {
  constexpr int bits_of_k = 256;
  const MmaShape shape{config.band_rows(), n, bits_of_k / bits(config.a.element)};
  const auto found = find_mma(config.family, shape, config.a.element, config.b.element, Element::f32);
  ensure(found.has_value(), "the planner picks instructions that exist");
  return *found;
}

/// wgmma reads both tiles from shared memory, and runs on while the threads do other things.
class WarpgroupMultiplier final : public Multiplier {
 public:
  WarpgroupMultiplier(ir::Builder& builder, const MatmulConfig& config, const Accumulator& accumulator)
      : builder_(builder),
        config_(config),
        accumulator_(accumulator),
        shape_(instruction_for(config, config.band_columns()).shape) {
    // A tile's first instruction ignores the accumulator, but names it as an input all the same.
    accumulator.clear();
  }

  void multiply(Value a, Value b, Value step) const override {
    const Value columns = rows_of(b, accumulator_.origin().column, shape_.n);
    const Value rows = rows_of(a, accumulator_.origin().row, config_.bands() * shape_.m);
    const auto issue = [&](Value a_tile, Value b_tile, int depth, Value accumulates) {
      wgmma_fence(builder_);
      for (int k = 0; k < depth; k += shape_.k) {
        for (int band = 0; band < config_.bands(); ++band) {
          wgmma(accumulator_.band(band), rows_of(a_tile, band * shape_.m, shape_.m), b_tile, k,
                k == 0 ? accumulates : builder_.constant(ir::Scalar::pred, 1));
        }
      }
      wgmma_commit(builder_);
    };
    if (groups_per_step() == 1) return issue(rows, columns, config_.tile.k, step != 0);
    const int depth = config_.group_tile().k;
    builder_.loop(0, config_.tile.k, depth, [&](Value k) {
      issue(from_column(rows, k), from_column(columns, k), depth, (step | k) != 0);
    });
  }

  void wait(int pending) const override { wgmma_wait(builder_, pending * groups_per_step()); }

 private:
  int groups_per_step() const { return config_.tile.k / config_.group_tile().k; }

  /// A tile of one panel's depth, for an instruction that starts at column `k` of it.
  static Value from_column(Value tile, Value k) {
    const ir::Tile& shape = tile.tile();
    return tile_at(
        tile, k * (shape.column_major ? shape.swizzle_bytes() : shape.swizzle_bytes() / shape.panel_width()),
        shape);
  }

  ir::Builder& builder_;
  const MatmulConfig& config_;
  const Accumulator& accumulator_;
  MmaShape shape_;
};

/// mma.sync takes fragments that ldmatrix has brought into registers.
class WarpMultiplier final : public Multiplier {
 public:
  WarpMultiplier(ir::Builder& builder, const MatmulConfig& config, const Accumulator& accumulator)
      : builder_(builder), config_(config), accumulator_(accumulator), mma_(instruction_for(config, 8)) {}

  void begin_tile() const override { accumulator_.clear(); }

  void multiply(Value a, Value b, Value /*step*/) const override {
    const ir::Position a_origin{accumulator_.origin().row, builder_.u32(0)};
    const Layout a_layout = mma_.a_fragment().layout;
    for (int k = 0; k < config_.tile.k; k += mma_.shape.k) {
      const std::vector<Value> b_fragments = load_b(b, k);
      for (int band = 0; band < config_.bands(); ++band) {
        const Value a_fragment = load_fragment(a, a_layout, a_origin, {band * mma_.shape.m, k}, 4);
        for (int index = 0; index < std::ssize(b_fragments); ++index) {
          const Value sums = part(accumulator_.band(band), 4 * index, 4);
          mma_manual(mma_, a_fragment, b_fragments[index], load(sums), sums);
        }
      }
    }
  }

 private:
  /// One ldmatrix brings the fragments of two instructions.
  std::vector<Value> load_b(Value tile, int k) const {
    Layout pair = transposed(mma_.b_fragment().layout);
    pair.inner.push_back({mma_.shape.n, 0});
    const ir::Position origin{accumulator_.origin().column, builder_.u32(0)};
    std::vector<Value> fragments;
    for (int n = 0; n < config_.band_columns(); n += 2 * mma_.shape.n) {
      const int row = n / config_.band_width() * config_.tile_width() + n % config_.band_width();
      const Value both = load_fragment(tile, pair, origin, {row, k}, 4);
      fragments.push_back(builder_.array({both[0], both[1]}));
      fragments.push_back(builder_.array({both[2], both[3]}));
    }
    return fragments;
  }

  ir::Builder& builder_;
  const MatmulConfig& config_;
  const Accumulator& accumulator_;
  MmaInstruction mma_;
};

}  // namespace

std::unique_ptr<Multiplier> Multiplier::make(ir::Builder& builder, const MatmulConfig& config,
                                             const Accumulator& accumulator) {
  if (config.family == MmaFamily::warp) return std::make_unique<WarpMultiplier>(builder, config, accumulator);
  return std::make_unique<WarpgroupMultiplier>(builder, config, accumulator);
}

}  // namespace warploom::kernels

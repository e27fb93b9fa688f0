#include "kernels/parts/accumulator.hpp"

#include <algorithm>
#include <bit>

#include "formats/element.hpp"
#include "ir/hardware.hpp"
#include "kernels/parts/scheduler.hpp"

namespace warploom::kernels {

using ir::Scalar;
using ir::Value;

std::vector<Chunk> chunks_of(const MatmulConfig& config) {
  const unsigned widest = 128 / bytes(config.d.element);
  std::vector<Chunk> chunks;
  for (int band = 0; band < config.bands(); ++band) {
    for (int column = 0; column < config.band_columns(); column += chunks.back().columns) {
      const unsigned left = config.band_columns() - column;
      chunks.push_back({band, column, static_cast<int>(std::min(widest, std::bit_floor(left)))});
    }
  }
  return chunks;
}

Accumulator::Accumulator(ir::Builder& builder, const MatmulConfig& config)
    : builder_(builder),
      config_(config),
      group_(builder.special(config.family == MmaFamily::warp ? ir::Special::warp : ir::Special::warpgroup)),
      origin_{group_ / config.groups.n * (config.tile.m / config.groups.m),
              group_ % config.groups.n * config.band_columns()} {
  // Instructions side by side continue one another's layout, so a band is like one wide instruction.
  const MmaInstruction wide{.family = config.family,
                            .shape = {config.band_rows(), config.band_columns()},
                            .accumulator = Element::f32};
  const ir::Type type = ir::Type::local(wide.accumulator_fragment());
  for (int band = 0; band < config.bands(); ++band) bands_.push_back(builder.local(type));
}

void Accumulator::clear() const {
  const Value zeros = builder_.array(std::vector(bands_[0].type().length, builder_.constant(Scalar::f32, 0)));
  for (const Value band : bands_) store(band, zeros);
}

std::vector<Value> Accumulator::sums(const Chunk& chunk) const {
  const Value registers = load(part(bands_[chunk.band], chunk.first_sum(), chunk.sums()));
  std::vector<Value> values(chunk.sums());
  for (int index = 0; index < chunk.sums(); ++index) values[index] = registers[index];
  return values;
}

void Accumulator::reduce_in_cluster(Value scratch, const Consumer& consume) const {
  ir::Builder& b = builder_;
  const Split cluster = config_.cluster;
  const std::vector<Chunk> chunks = chunks_of(config_);
  const ClusterPlace place(b, cluster);
  const auto owner_of = [&](size_t index) {
    return (group_ * std::ssize(chunks) + static_cast<int64_t>(index)) % cluster.k;
  };

  // The same thread of each block holds the same elements, so the sums need no layout: 16 bytes a thread in
  // turn.
  const Value own = scratch + b.special(ir::Special::thread) * 16;
  const auto offset_of = [&](const Chunk& chunk, int sum) {
    return (chunk.band * config_.band_columns() / 2 + chunk.first_sum() + sum) * 4 *
           config_.multiplying_threads();
  };
  constexpr int all_groups_barrier = 15;
  if (config_.groups.count() > 1) named_barrier(b.u32(all_groups_barrier), config_.multiplying_threads());
  for (size_t index = 0; index < chunks.size(); ++index) {
    const Chunk& chunk = chunks[index];
    b.when(owner_of(index) != place.k, [&] {
      for (int sum = 0; sum < chunk.sums(); sum += 4) {
        store(own + offset_of(chunk, sum), load(part(bands_[chunk.band], chunk.first_sum() + sum, 4)));
      }
    });
  }
  cluster_arrive(b, true);
  cluster_wait(b);

  for (size_t index = 0; index < chunks.size(); ++index) {
    const Chunk& chunk = chunks[index];
    b.when(owner_of(index) == place.k, [&] {
      std::vector<Value> totals = sums(chunk);
      for (int distance = 1; distance < cluster.k; ++distance) {
        const Value rank =
            (b.special(ir::Special::cluster_rank) + distance * cluster.m * cluster.n) % cluster.count();
        const Value theirs = in_block(own, rank);
        for (int sum = 0; sum < chunk.sums(); sum += 4) {
          const Value four = load(theirs + offset_of(chunk, sum), ir::Type::array(Scalar::f32, 4));
          for (int lane = 0; lane < 4; ++lane) totals[sum + lane] = totals[sum + lane] + four[lane];
        }
      }
      consume(chunk, totals);
    });
  }
  // A block's shared memory must outlive the others' reads of it.
  cluster_arrive(b, true);
  cluster_wait(b);
}

}  // namespace warploom::kernels

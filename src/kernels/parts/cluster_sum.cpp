#include "kernels/parts/cluster_sum.hpp"

#include "ir/hardware.hpp"
#include "support/integers.hpp"

namespace warploom::kernels {

using ir::Value;

namespace {

constexpr int run = 4;  ///< The sums of one store.

int chunk_bytes(const MatmulConfig& config, int columns) {
  return config.band_rows() * columns * config.epilogue->halves * 4;
}

}  // namespace

int ClusterSum::scratch_bytes(const MatmulConfig& config) {
  const int owned =
      ceil_div(config.groups.count() * config.bands() * chunks_per_band(config), config.cluster.k);
  return owned * (config.cluster.k - 1) * chunk_bytes(config, widest_chunk(config));
}

ClusterSum::ClusterSum(ir::Builder& builder, const MatmulConfig& config, Value scratch, Value barrier_memory)
    : builder_(builder),
      config_(config),
      place_(builder, config.cluster),
      chunks_(chunks_of(config)),
      scratch_(scratch),
      drained_(barrier_memory),
      received_(barrier_memory + ir::mbarrier_bytes) {}

Value ClusterSum::rank_of(Value part) const {
  return (part * config_.cluster.n + place_.n) * config_.cluster.m + place_.m;
}

void ClusterSum::initialise() const {
  const int parts = config_.cluster.k;
  Value incoming = builder_.u32(0);
  for (int unit = 0; unit < config_.groups.count() * std::ssize(chunks_); ++unit) {
    const int bytes = (parts - 1) * chunk_bytes(config_, chunks_[unit % chunks_.size()].columns);
    incoming = incoming + select(place_.k == unit % parts, builder_.u32(bytes), 0);
  }
  mbarrier_init(drained_, parts * config_.multiplying_threads() / warp_size);
  mbarrier_init(received_, 1);
  mbarrier_expect(received_, incoming);
}

void ClusterSum::reduce(const Accumulator& accumulator, const Consumer& consume) const {
  ir::Builder& b = builder_;
  const int parts = config_.cluster.k;
  const Value lane = b.special(ir::Special::lane);
  b.when(lane < parts, [&] { mbarrier_arrive(in_block(drained_, rank_of(lane))); });
  mbarrier_wait(drained_, 0);

  // The same thread of each block holds the same elements, so the sums need no layout: 16 bytes a thread in
  // turn.
  const int slot_bytes = chunk_bytes(config_, widest_chunk(config_));
  const int run_stride = config_.group_threads() * run * 4;
  const Value own = scratch_ + b.special(ir::Special::thread) % config_.group_threads() * (run * 4);
  const auto unit_of = [&](int index) { return accumulator.group() * std::ssize(chunks_) + index; };
  const auto slots_of = [&](int index) { return own + unit_of(index) / parts * ((parts - 1) * slot_bytes); };

  for (int index = 0; index < std::ssize(chunks_); ++index) {
    const Value owner = unit_of(index) % parts;
    b.when(owner != place_.k, [&] {
      const Value slot = (place_.k + (parts - 1) - owner) % parts;
      const Value target = in_block(slots_of(index) + slot * slot_bytes, rank_of(owner));
      const std::vector<Value> sums = accumulator.sums(chunks_[index]);
      for (int first = 0; first < std::ssize(sums); first += run) {
        store_async(target + first / run * run_stride, b.array(std::span(sums).subspan(first, run)),
                    in_block(received_, rank_of(owner)));
      }
    });
  }
  mbarrier_wait(received_, 0, ir::Scope::cluster);

  for (int index = 0; index < std::ssize(chunks_); ++index) {
    b.when(unit_of(index) % parts == place_.k, [&] {
      std::vector<Value> totals = accumulator.sums(chunks_[index]);
      for (int slot = 0; slot < parts - 1; ++slot) {
        for (int first = 0; first < std::ssize(totals); first += run) {
          const Value theirs = load(slots_of(index) + (slot * slot_bytes + first / run * run_stride),
                                    ir::Type::array(ir::Scalar::f32, run));
          for (int element = 0; element < run; ++element)
            totals[first + element] = totals[first + element] + theirs[element];
        }
      }
      consume(index, totals);
    });
  }
}

}  // namespace warploom::kernels

#include <algorithm>

#include "emulator/instructions/bulk.hpp"
#include "emulator/instructions/families.hpp"
#include "emulator/instructions/fragments.hpp"
#include "emulator/ordering/wgmma_registers.hpp"
#include "emulator/reports/reports.hpp"
#include "emulator/tensor_map.hpp"
#include "support/fail.hpp"

// The four warps of a warpgroup meet at a wgmma, and the last to come computes it for all.

namespace warploom::emulator {
namespace {

using ptx::Operation;

constexpr uint32_t warps_in_group = warpgroup_size / warp_size;
constexpr int depth_bytes = 32;

/// The sources are whether to accumulate, B's descriptor, and A's descriptor or registers.
struct Wgmma {
  Product product;
  FragmentMap a, d;
};

/// Bits of `Op::mode`.
enum Option : uint8_t { transposes_a = 1, transposes_b = 2, negates = 4, a_in_registers = 8 };

/// An operand in shared memory, as chunks of 16 bytes. `extent` is its m or n.
class SharedMatrix {
 public:
  SharedMatrix(uint64_t descriptor, Element element, int extent, bool transposed)
      : start_(field(descriptor, 0)),
        leading_(field(descriptor, 16)),
        stride_(field(descriptor, 32)),
        span_(descriptor >> 62 == 0 ? chunk_bytes : 256 >> (descriptor >> 62)),
        swizzle_(span_, descriptor >> 49 & 7),
        bits_(bits(element)),
        extent_(extent),
        transposed_(transposed) {}

  /// Reads the rows from `first`, which number `count`, into `codes[k][row]`.
  void read(Warp& warp, const Op& op, const Accessor& accessor, int first, int count, uint32_t* codes,
            std::bitset<Product::most_columns>& spoiled, Taint& origin) const {
    const uint64_t base = warp.block.shared.address - warp.program.shared_begin;
    for (int chunk = 2 * first; chunk < 2 * (first + count); chunk += warp_size) {
      const int chunks = std::min(warp_size, 2 * (first + count) - chunk);
      Lanes<uint64_t> addresses{};
      for (int lane = 0; lane < chunks; ++lane) addresses[lane] = base + swizzle_(address_of(chunk + lane));
      const LaneMask lanes = all_lanes >> (warp_size - chunks);
      const Reach reach = accessor.reach(addresses.data(), lanes, chunk_bytes);
      if (reach.lanes != lanes) accessor.reach(addresses.data(), lanes & ~reach.lanes, chunk_bytes);
      accessor.track(reach, chunk_bytes);
      for (int lane = 0; lane < chunks; ++lane) spread(reach[lane].data(), chunk + lane, codes);
      for (const int lane : EachLane(reach.undefined_lanes(chunk_bytes))) {
        origin = taint_from(warp, op, *reach.region, all_lanes);
        spoil(reach[lane], chunk + lane, spoiled);
      }
    }
  }

 private:
  static uint32_t field(uint64_t descriptor, int shift) {
    return (descriptor >> shift & 0x3fff) * chunk_bytes;
  }

  // A row has two chunks. Transposed, a chunk has 8 rows at one k, and those rows have 16 chunks.
  uint32_t address_of(uint32_t chunk) const {
    const bool swizzled = span_ != chunk_bytes;
    if (!transposed_)
      return start_ + chunk / 2 % 8 * span_ + chunk / 16 * stride_ +
             chunk % 2 * (swizzled ? chunk_bytes : leading_);
    const uint32_t k = chunk % 16;
    const uint32_t byte = chunk / 16 * chunk_bytes;
    const uint32_t across =
        (byte >> std::countr_zero(span_)) * (swizzled ? leading_ : stride_) + (byte & (span_ - 1));
    return start_ + across + k % 8 * span_ + k / 8 * (swizzled ? stride_ : leading_);
  }

  template <typename Code>
  static void spread(const std::byte* bytes, uint32_t* codes, size_t step) {
    std::array<Code, chunk_bytes / sizeof(Code)> values;
    std::memcpy(&values, bytes, chunk_bytes);
#pragma GCC unroll 16
    for (size_t index = 0; index < values.size(); ++index) codes[index * step] = values[index];
  }

  void spread(const std::byte* bytes, int chunk, uint32_t* codes) const {
    if (transposed_) return spread<uint16_t>(bytes, codes + chunk % 16 * extent_ + chunk / 16 * 8, 1);
    codes += chunk % 2 * (128 >> std::countr_zero(bits_)) * extent_ + chunk / 2;
    if (bits_ == 16) return spread<uint16_t>(bytes, codes, extent_);
    if (bits_ == 8) return spread<uint8_t>(bytes, codes, extent_);
    if (bits_ == 32) return spread<uint32_t>(bytes, codes, extent_);
    for (size_t index = 0; index < 2 * chunk_bytes; ++index)
      codes[index * extent_] = static_cast<uint32_t>(bytes[index / 2]) >> index % 2 * 4;
  }

  void spoil(Place place, int chunk, std::bitset<Product::most_columns>& spoiled) const {
    for (int index = 0; index < 8; ++index) {
      if ((place + 2 * index).any_undefined(2)) spoiled.set(transposed_ ? chunk / 16 * 8 + index : chunk / 2);
    }
  }

  uint32_t start_;
  uint32_t leading_;
  uint32_t stride_;
  uint32_t span_;  ///< Of the swizzle.
  SharedSwizzle swizzle_;
  uint32_t bits_;
  int extent_;
  bool transposed_;
};

struct Operands {
  alignas(64) std::array<uint32_t, 2 * depth_bytes * Product::most_rows> a;
  alignas(64) std::array<uint32_t, 2 * depth_bytes * Product::most_columns> b;
  alignas(64) std::array<uint32_t, Product::most_rows * Product::most_columns> sums;
  Clock common;
};

/// Every warp reads all of B, so its reads come only after what all four know. One warp's proxy fence will
/// do.
void find_common_clock(std::span<Warp* const> warps, Clock& common) {
  const Actors actors = warps[0]->cluster.actors;
  common.clear();
  for (const Warp* warp : warps) common.join(warp->clock);
  const auto lower = [&](Actor begin, Actor end) {
    for (const Warp* warp : warps) {
      for (Actor actor = begin; actor < std::min<size_t>(end, common.times.size()); ++actor) {
        common.times[actor] = std::min(common.times[actor], warp->clock[actor]);
      }
    }
  };
  lower(0, actors.of(Stream::fenced, 0));
  lower(actors.of(Stream::mbarriers, 0), UINT32_MAX);
}

Actor actor_of(const Warp& warp) {
  return warp.cluster.actors.of(Stream::wgmmas, warp.index - warp.index_in_block % warps_in_group);
}

void multiply(std::span<Warp* const> warps, const Op& op) {
  thread_local const std::unique_ptr<Operands> operands = std::make_unique<Operands>();
  auto& [a, b, sums, common] = *operands;
  const auto& [product, a_map, d_map] = op.as<Wgmma>();
  const std::span<const Slot> accumulators = std::span(op.slots).first(op.result_count);
  const std::span<const Slot> a_slots = std::span(op.slots).subspan(op.result_count + 2);
  const auto accessor_of = [&](Warp& warp) {
    return Accessor(warp, op, ptx::AddressSpace::shared_cta, Stamp::async_proxy)
        .as(actor_of(warp), warp.wgmma.committed + 1);
  };
  Spoilage spoilage;
  find_common_clock(warps, common);
  Accessor b_reader = accessor_of(*warps[0]);
  b_reader.knowing(common);
  SharedMatrix(warps[0]->get(op.source(1), 0), product.right, product.columns, (op.mode & transposes_b) != 0)
      .read(*warps[0], op, b_reader, 0, product.columns, b.data(), spoilage.columns, spoilage.origin);

  const int rows = product.rows / static_cast<int>(warps_in_group);
  std::bitset<Product::most_rows * Product::most_columns> addends;
  for (int index = 0; index < static_cast<int>(warps_in_group); ++index) {
    Warp& warp = *warps[index];
    if ((op.mode & a_in_registers) != 0) {
      a_map.gather(warp, a_slots, a.data());
      spoilage.origin = spoilage.origin | a_map.each_undefined(warp, a_slots, [&](int at) {
        spoilage.rows.set(at % Product::most_rows);
      });
    } else {
      SharedMatrix(warp.get(a_slots[0], 0), product.left, product.rows, (op.mode & transposes_a) != 0)
          .read(warp, op, accessor_of(warp), index * rows, rows, a.data(), spoilage.rows, spoilage.origin);
    }
    if ((warp.predicate(op.source(0)) & 1) == 0) {
      std::fill_n(&sums[index * rows * product.columns], rows * product.columns, 0);
      continue;
    }
    d_map.gather(warp, accumulators, sums.data());
    spoilage.origin =
        spoilage.origin | d_map.each_undefined(warp, accumulators, [&](int at) { addends.set(at); });
  }
  if ((op.mode & negates) != 0) {
    for (int index = 0; index < product.rows * product.depth; ++index)
      a[index] ^= 1U << (bits(product.left) - 1);
  }
  multiply_accumulate(product, a.data(), b.data(), sums.data());
  for (Warp* warp : warps) {
    d_map.scatter(*warp, accumulators, sums.data());
    d_map.set_undefined(*warp, accumulators, spoilage.origin, [&, columns = product.columns](int at) {
      return addends[at] || spoilage.rows[at / columns] || spoilage.columns[at % columns];
    });
  }
}

void arrive(Warp& warp, const Op& op, LaneMask lanes) {
  require_whole_warp(warp, op, lanes);
  const uint32_t group = warp.index_in_block / warps_in_group;
  Rendezvous& rendezvous = warp.block.warpgroups[group];
  if (rendezvous.arrived != 0 && rendezvous.op != &op) {
    const Site site = site_of(warp, op, 0);
    const Site other = site_of(*warp.block.warps[group * warps_in_group + first_lane(rendezvous.arrived)],
                               *rendezvous.op, 0);
    fault(site, "divergent-barrier",
          fmt::format("{} needs its whole warpgroup, which is also at {}", describe(site),
                      describe_other(other)),
          &other);
  }
  const std::span<const Slot> slots = op.slots;
  claim_registers(
      warp, op, slots.first(op.result_count),
      (op.mode & a_in_registers) != 0 ? slots.subspan(op.result_count + 2) : std::span<const Slot>());
  warp.awaiting = true;
  rendezvous = {rendezvous.arrived | 1U << warp.index_in_block % warps_in_group, &op};
  if (std::popcount(rendezvous.arrived) < static_cast<int>(warps_in_group)) return;
  rendezvous = {};
  const std::span<Warp* const> warps =
      std::span(warp.block.warps).subspan(group * warps_in_group, warps_in_group);
  multiply(warps, op);
  // It takes as long as many plain instructions, and an endless loop of them has to meet the limit too.
  warp.block.recent_steps += op.form->shape.n / 2;
  for (Warp* member : warps) member->awaiting = false;
  warp.cluster.activity.progressed = true;
}

void await_others(Warp& warp, const Op& op, LaneMask /*lanes*/) {
  if (warp.awaiting) warp.block_at(op, Wait::Kind::warpgroup);
}

void fence(Warp& warp, const Op& /*op*/, LaneMask /*lanes*/) {
  ++warp.wgmma.fences;
  warp.wgmma.fenced_since_commit = true;
}

void commit(Warp& warp, const Op& /*op*/, LaneMask /*lanes*/) {
  ++warp.wgmma.committed;
  warp.wgmma.fenced_since_commit = false;
}

/// `Op::mode` is how many groups may stay pending.
void wait(Warp& warp, const Op& op, LaneMask /*lanes*/) {
  WgmmaState& state = warp.wgmma;
  state.completed = std::max(state.completed, state.committed - std::min(state.committed, op.mode));
  warp.clock.raise(actor_of(warp), state.completed);
}

void translate_multiplication(Translator& t) {
  if (t.form.sparse()) throw NotEmulated();
  const auto option = [&](std::string_view role, int64_t value, Option bit) {
    return t.has_operand(role) && t.immediate(role) == value ? uint32_t{bit} : 0;
  };
  const Slots sources = t.sources({"scale_d", "b_desc", t.has_operand("a") ? "a" : "a_desc"});
  Op& op = t.emit(arrive, t.results(), sources, Op::collective | Op::own_taint);
  op.mode = option("trans_a", 1, transposes_a) | option("trans_b", 1, transposes_b) |
            (option("scale_a", -1, negates) ^ option("scale_b", -1, negates)) |
            (t.has_operand("a") ? a_in_registers : 0);
  op.detail = detail_of_form<Wgmma>(t, [&] {
    const Product product = product_of(t, MmaFamily::warpgroup);
    const MmaInstruction mma{MmaFamily::warpgroup, {product.rows, product.columns, product.depth},
                             product.left,         product.right,
                             product.result,       sm_90a};
    return Wgmma{product, {mma.a_fragment(), false}, {mma.accumulator_fragment(), true}};
  });
  t.emit(await_others, {}, {});
}

}  // namespace

bool translate_wgmma(Translator& t) {
  switch (t.operation()) {
    case Operation::wgmma_mma_async: translate_multiplication(t); break;
    case Operation::wgmma_fence: t.emit(fence, {}, {}, Op::collective); break;
    case Operation::wgmma_commit_group: t.emit(commit, {}, {}, Op::collective); break;
    case Operation::wgmma_wait_group:
      t.emit(wait, {}, {}, Op::collective).mode = t.immediate("pending");
      break;
    default: return false;
  }
  return true;
}

}  // namespace warploom::emulator

#include "emulator/machine/accessor.hpp"

#include <algorithm>

#include "emulator/ordering/dependent_launch.hpp"
#include "emulator/reports/reports.hpp"
#include "emulator/simd.hpp"
#include "support/fail.hpp"

namespace warploom::emulator {
namespace {

using ptx::AddressSpace;

constexpr int bank_count = 32;
constexpr uint32_t bank_bytes = 4;

std::string_view out_of_bounds_code(Region::Kind kind) {
  constexpr std::array<std::string_view, 5> codes{"global-out-of-bounds", "shared-out-of-bounds",
                                                  "local-out-of-bounds", "constant-out-of-bounds",
                                                  "parameter-out-of-bounds"};
  return codes[static_cast<int>(kind)];
}

std::string_view name_of(AddressSpace space) {
  constexpr std::array<std::string_view, 8> names{"memory",         "global memory",
                                                  "local memory",   "constant memory",
                                                  "the parameters", "this block's shared memory",
                                                  "shared memory",  "tensor memory"};
  return names[static_cast<int>(space)];
}

/// Makes the size of a lane's access a constant, so that its bytes are moved with no call.
template <size_t Size = 1, typename Action>
void with_size(uint32_t bytes, Action action) {
  if (bytes == Size) return action.template operator()<Size>();
  if constexpr (Size < 64) with_size<2 * Size>(bytes, action);
}

/// Fills in the offsets and how they lie, and keeps the lanes that are aligned and at most at `last`.
void measure(const uint64_t* __restrict addresses, uint64_t base, uint64_t last, uint64_t bytes,
             Reach& __restrict reach) {
  alignas(64) Lanes<uint64_t> before;
  before[0] = 0;
  std::memcpy(&before[1], addresses, sizeof before - sizeof before[0]);
  const uint64_t wanted = reach.lanes;
  // The masks are as wide as the addresses, so that one vector holds as many of each.
  uint64_t inside = 0;
  uint64_t neighbours = 0;
  uint64_t least = UINT64_MAX;
  uint64_t most = 0;
  for (uint64_t lane = 0; lane < warp_size; ++lane) {
    const uint64_t address = addresses[lane];
    const uint64_t offset = reach.offsets[lane] = address - base;
    const uint64_t bit = wanted & uint64_t{lane_bit[lane]} &
                         -static_cast<uint64_t>((offset <= last) & ((address & (bytes - 1)) == 0));
    inside |= bit;
    neighbours |=
        (address - before[lane] == bytes ? bit : 0) | (address == before[lane] ? bit << warp_size : 0);
    least = std::min(least, offset | -static_cast<uint64_t>(bit == 0));
    most = std::max(most, offset & -static_cast<uint64_t>(bit != 0));
  }
  reach.lanes = static_cast<LaneMask>(inside);
  reach.following = static_cast<LaneMask>(neighbours & inside << 1);
  reach.repeating = static_cast<LaneMask>(neighbours >> warp_size & inside << 1);
  reach.begin = least;
  reach.end = most + bytes;
}

/// The passes that some lanes take: the most different units, of 2^`shift` bytes, that they want of one group
/// of banks.
int passes(const Reach& reach, LaneMask lanes, int shift) {
  const uint32_t last_group = (bank_count * bank_bytes >> shift) - 1;
  const auto unit_of = [&](int lane) { return static_cast<uint32_t>(reach.offsets[lane] >> shift); };
  int count = 0;
  do {
    // Each group serves the last lane that asks, and those that want the same.
    std::array<uint32_t, bank_count> served{};
    for (const int lane : EachLane(lanes)) served[unit_of(lane) & last_group] = unit_of(lane);
    LaneMask waiting = 0;
    for (const int lane : EachLane(lanes))
      waiting |= served[unit_of(lane) & last_group] != unit_of(lane) ? lane_bit[lane] : 0;
    lanes = waiting;
    ++count;
  } while (lanes != 0);
  return count;
}

}  // namespace

bool Place::all_undefined(uint64_t bytes) const {
  return region->undefined != nullptr && region->undefined[offset] != 0 &&
         std::memchr(region->undefined + offset, 0, bytes) == nullptr;
}

bool Place::any_undefined(uint64_t bytes) const {
  return region->undefined != nullptr && std::memchr(region->undefined + offset, 1, bytes) != nullptr;
}

void Place::define(uint64_t bytes, bool defined) const {
  if (region->undefined != nullptr) std::memset(region->undefined + offset, defined ? 0 : 1, bytes);
}

LaneMask Reach::undefined_lanes(uint32_t bytes) const {
  constexpr uint64_t quick_to_scan = 1024;
  if (region->undefined == nullptr ||
      (end - begin <= quick_to_scan && !Place{region, begin}.any_undefined(end - begin)))
    return 0;
  LaneMask found = 0;
  with_size(bytes, [&]<size_t Size>() {
    for (const int lane : EachLane(lanes)) {
      constexpr std::array<uint8_t, Size> defined{};
      if (std::memcmp(region->undefined + offsets[lane], defined.data(), Size) != 0) found |= lane_bit[lane];
    }
  });
  return found;
}

void Reach::define(uint32_t bytes) const {
  if (region->undefined == nullptr) return;
  if (contiguous()) return (*this)[0].define(bytes * warp_size);
  with_size(bytes, [&]<size_t Size>() {
    for (const int lane : EachLane(lanes)) std::memset(region->undefined + offsets[lane], 0, Size);
  });
}

Accessor::Accessor(Warp& warp, const Op& op, AddressSpace space, unsigned flags)
    : warp_(warp),
      op_(op),
      space_(space),
      stamp_{.time = warp.now(),
             .cluster = warp.cluster.index,
             .op = warp.program.index_of(op),
             .warp = warp.index,
             .actor = static_cast<uint16_t>(warp.index),
             .lane = 0,
             .lane_shift = Stamp::one_lane,
             .flags = static_cast<uint8_t>(flags)},
      clock_(&warp.clock) {}

Accessor& Accessor::as(Actor actor, Time time) {
  stamp_.actor = static_cast<uint16_t>(actor);
  stamp_.time = time;
  return *this;
}

Region* Accessor::region_of(uint64_t address) const {
  if (in_window(address, Window::local)) return &warp_.stacks.region;
  if (!in_window(address, Window::shared)) return warp_.cluster.machine.memory.find(address);
  const uint64_t rank = (address - window_base(Window::shared)) >> rank_shift;
  const bool other = rank != warp_.block.rank && rank < warp_.cluster.actors.warps / warp_.block.warps.size();
  return other ? &warp_.cluster.blocks[rank].shared : &warp_.block.shared;
}

bool Accessor::permits(const Region& region) const {
  if (region.read_only && stamp_.has(Stamp::writes)) return false;
  switch (space_) {
    // A generic address of a constant or a parameter is one of global memory too.
    case AddressSpace::global:
      return region.kind != Region::Kind::shared && region.kind != Region::Kind::local;
    case AddressSpace::local: return region.kind == Region::Kind::local;
    case AddressSpace::constant: return region.kind == Region::Kind::constant;
    case AddressSpace::shared_cta: return region.block == &warp_.block;
    case AddressSpace::shared_cluster: return region.kind == Region::Kind::shared;
    default: return true;
  }
}

Place Accessor::locate(int lane, uint64_t address, uint64_t bytes, uint64_t alignment) const {
  Region* region = region_of(address);
  if (region == nullptr || !permits(*region) || (address & (alignment - 1)) != 0)
    reject(lane, address, bytes, alignment);
  const bool local = region->kind == Region::Kind::local;
  const uint64_t size = local ? warp_.stacks.tops[lane] : region->bytes.size();
  const uint64_t offset = address - region->address;
  if (offset > size || bytes > size - offset) reject(lane, address, bytes, alignment);
  return {region, local ? offset + uint64_t{warp_.stacks.pitch} * lane : offset};
}

Reach Accessor::reach(const uint64_t* addresses, LaneMask lanes, uint32_t bytes) const {
  static const auto measure_lanes = vectorised<measure>();
  const int first = first_lane(lanes);
  Reach reach;
  reach.region = locate(first, addresses[first], bytes, bytes).region;
  reach.lanes = lanes;
  if (reach.region->kind != Region::Kind::local) {
    measure_lanes(addresses, reach.region->address, reach.region->bytes.size() - bytes, bytes, reach);
    return reach;
  }
  const Stacks& stacks = warp_.stacks;
  reach.lanes &= lanes_where([&](int lane) {
    const uint64_t offset = addresses[lane] - stacks.region.address;
    reach.offsets[lane] = offset + uint64_t{stacks.pitch} * lane;
    return offset < stacks.tops[lane] && offset + bytes <= stacks.tops[lane] && (offset & (bytes - 1)) == 0;
  });
  return reach;
}

void Accessor::reject(int lane, uint64_t address, uint64_t bytes, uint64_t alignment) const {
  const Site site = site_of(warp_, op_, lane);
  const std::string access =
      fmt::format("{} {} {} bytes at", describe(site), stamp_.has(Stamp::writes) ? "writes" : "reads", bytes);
  const Region* region = region_of(address);
  if (region == nullptr) {
    fault(site, "global-out-of-bounds",
          fmt::format("{} address {:#x}, which is in no buffer", access, address));
  }
  const std::string place = describe_place(*region, address - region->address);
  if (region->read_only && stamp_.has(Stamp::writes)) {
    fault(site, "read-only-write", fmt::format("{} {}, which is read-only", access, place));
  }
  if (!permits(*region)) {
    fault(site, "wrong-address-space",
          fmt::format("{} {}, which is not in {}", access, place, name_of(space_)));
  }
  if (address % alignment != 0) {
    fault(site, "misaligned-access",
          fmt::format("{} {}, which is not aligned to {}", access, place, alignment));
  }
  const uint64_t size = region->kind == Region::Kind::local ? warp_.stacks.tops[lane] : region->bytes.size();
  fault(site, out_of_bounds_code(region->kind),
        region->kind == Region::Kind::shared
            ? fmt::format("{} {}, and the block has {} bytes from {:#x}", access, place, size,
                          static_cast<uint32_t>(region->address))
            : fmt::format("{} {}, which has {} bytes", access, place, size));
}

void Accessor::visit(Block& block, int lane) const {
  if (&block == &warp_.block || !warp_.cluster.machine.options.check_ordering) return;
  if (block.visits.size() <= stamp_.actor) block.visits.resize(stamp_.actor + 1);
  Block::Visit& visit = block.visits[stamp_.actor] = {stamp_, warp_.cluster_arrivals};
  visit.stamp.lane = lane;
}

bool Accessor::prepare(Region& region, int lane, LaneMask unchanged) const {
  if (stamp_.has(Stamp::writes) && region.kind != Region::Kind::local) {
    warp_.last_store = &warp_.program.ops[stamp_.op];
    if (!stamp_.has(Stamp::strong)) warp_.cluster.activity.progressed = true;
  }
  if (!region.shadow) return false;
  if (stamp_.actor == warp_.cluster.actors.of(Stream::bulk_reads, warp_.index)) {
    warp_.last_bulk_read = stamp_;
    warp_.last_bulk_read.lane = lane;
  }
  if (warp_.program.has_grid_wait && region.kind == Region::Kind::global && !region.read_only)
    keep_if_early(warp_, op_, lane, stamp_.has(Stamp::writes));
  if (region.block != nullptr) visit(*region.block, lane);
  Witness& witness = warp_.cluster.witness;
  witness.stamp = stamp_;
  witness.clock = clock_;
  witness.lanes = &warp_.lane_order;
  witness.unchanged = unchanged;
  witness.arena = region.block != nullptr ? &warp_.cluster.arena : &warp_.cluster.worker.arena;
  return true;
}

Shadow::Hold Accessor::hold(Place place, uint64_t bytes) const {
  const Region& region = *place.region;
  if (!region.shadow || !region.shadow->contended()) return {};
  return {*region.shadow, warp_.cluster.witness, {region.shadow_place(place.offset)}, 1, bytes};
}

Shadow::Hold Accessor::hold(const Reach& reach, uint32_t bytes) const {
  const Region& region = *reach.region;
  if (!region.shadow || !region.shadow->contended()) return {};
  if (reach.contiguous()) return hold(reach[0], uint64_t{bytes} * warp_size);
  Lanes<uint64_t> places{};
  int count = 0;
  for (const int lane : EachLane(reach.lanes)) places[count++] = region.shadow_place(reach.offsets[lane]);
  return {*region.shadow, warp_.cluster.witness, places, count, bytes};
}

void Accessor::track(Place place, uint64_t bytes, int lane, bool unchanged) const {
  Region& region = *place.region;
  if (!prepare(region, lane, unchanged ? all_lanes : 0)) return;
  Witness& witness = warp_.cluster.witness;
  witness.stamp.lane = lane;
  region.shadow->access(region.shadow_place(place.offset), bytes, witness);
  if (!witness.hazards.empty()) report_hazards(warp_.cluster, region);
}

void Accessor::track(const Reach& reach, uint32_t bytes, LaneMask unchanged) const {
  Region& region = *reach.region;
  if (!prepare(region, first_lane(reach.lanes), unchanged)) return;
  Witness& witness = warp_.cluster.witness;
  const int shift = std::countr_zero(bytes);
  const bool plain_write = (stamp_.flags & (Stamp::writes | Stamp::strong)) == Stamp::writes;
  std::pair<uint64_t, int> previous;
  for (LaneMask rest = reach.lanes; rest != 0;) {
    const int first = first_lane(rest);
    const uint64_t offset = reach.offsets[first];
    const int count = 1 + std::countr_one(reach.following >> first >> 1);
    // Lanes that read what their neighbours just did add nothing.
    const int end =
        first + count + (plain_write ? 0 : std::countr_one(reach.repeating >> (first + count - 1) >> 1));
    rest &= end == warp_size ? 0 : -lane_bit[end];
    if (previous == std::pair(offset, count) && !plain_write) continue;
    previous = {offset, count};

    const uint64_t place = region.shadow_place(offset);
    witness.stamp.flags = stamp_.flags | (count == 1 && end > first + 1 ? Stamp::broadcast : 0);
    witness.stamp.lane_shift = count == 1 ? Stamp::one_lane : shift;
    witness.stamp.lane = count == 1 ? first : (first - (place >> shift)) % warp_size;
    region.shadow->access(place, uint64_t{bytes} * count, witness);
  }
  if (!witness.hazards.empty()) report_hazards(warp_.cluster, region);
}

void Accessor::count_banks(const Reach& reach, uint32_t bytes) const {
  if (reach.region->kind != Region::Kind::shared) return;
  BankCount& count = warp_.cluster.worker.banks[stamp_.op];
  ++count.requests;
  if (reach.contiguous() || reach.end - reach.begin <= bank_count * bank_bytes) return;
  const int shift = std::countr_zero(std::max(bytes, bank_bytes));
  // A pass moves 128 bytes, so wider accesses are served by half or quarter warps.
  const int together = static_cast<int>(bank_count * bank_bytes >> shift);
  for (int first = 0; first < warp_size; first += together) {
    count.conflicts += passes(reach,
                              reach.lanes & ~(bytes <= bank_bytes ? reach.repeating : 0) &
                                  (all_lanes >> (warp_size - together) << first),
                              shift) -
                       1;
  }
}

}  // namespace warploom::emulator

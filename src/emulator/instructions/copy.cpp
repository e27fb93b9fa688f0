#include "emulator/instructions/basics.hpp"
#include "emulator/instructions/bulk.hpp"
#include "emulator/instructions/families.hpp"
#include "emulator/ordering/taint.hpp"
#include "emulator/reports/reports.hpp"
#include "support/fail.hpp"

// Asynchronous copies of plain bytes. They move their data when they are issued; see ordering/clock.hpp.

namespace warploom::emulator {
namespace {

using ptx::AddressSpace;
using ptx::Modifier;
using ptx::Operation;

[[noreturn]] void reject_size(Warp& warp, const Op& op, int lane, uint64_t bytes, std::string_view rule) {
  const Site site = site_of(warp, op, lane);
  fault(site, "invalid-copy", fmt::format("{} copies {} bytes, which is {}", describe(site), bytes, rule));
}

/// The sources are the destination, the source and the bytes to take from it. `Op::mode` is the whole size.
void copy_async(Warp& warp, const Op& op, LaneMask lanes) {
  const uint32_t size = op.mode;
  const uint32_t* taken = warp.words(op.source(2));
  const Time group = warp.copy_groups.open();
  const Accessor reader = Accessor(warp, op, AddressSpace::global, 0).as(Stream::copies, group);
  const Accessor writer =
      Accessor(warp, op, AddressSpace::shared_cta, Stamp::writes).as(Stream::copies, group);
  Lanes<Place> sources;
  const LaneMask whole = lanes & lanes_where([&](int lane) { return taken[lane] == size; });
  for (LaneMask rest = whole; rest != 0;) {
    const Reach reach = reader.reach(warp.wides(op.source(1)), rest, size);
    for (const int lane : EachLane(reach.lanes)) sources[lane] = reach[lane];
    reader.track(reach, size);
    rest &= ~reach.lanes;
  }
  for (const int lane : EachLane(lanes & ~whole)) {
    if (taken[lane] > size) reject_size(warp, op, lane, taken[lane], "more than its size");
    if (taken[lane] == 0) continue;
    sources[lane] = reader.locate(lane, warp.wides(op.source(1))[lane], taken[lane], size);
    reader.track(sources[lane], taken[lane], lane);
  }
  for (LaneMask rest = lanes; rest != 0;) {
    const Reach reach = writer.reach(warp.wides(op.source(0)), rest, size);
    reach.define(size);
    LaneMask unchanged = 0;
    for (const int lane : EachLane(reach.lanes)) {
      std::array<std::byte, chunk_bytes> bytes{};
      if (taken[lane] != 0) {
        std::memcpy(bytes.data(), sources[lane].data(), taken[lane]);
        if (sources[lane].region->undefined != nullptr)
          copy_taint(warp, op, lane, reach[lane], sources[lane], taken[lane]);
      }
      if (std::memcmp(reach[lane].data(), bytes.data(), size) == 0) unchanged |= lane_bit[lane];
      std::memcpy(reach[lane].data(), bytes.data(), size);
    }
    writer.track(reach, size, unchanged);
    writer.count_banks(reach, size);
    rest &= ~reach.lanes;
  }
}

void commit_copies(Warp& warp, const Op& /*op*/, LaneMask lanes) { warp.copy_groups.commit(lanes); }
void commit_bulk(Warp& warp, const Op& /*op*/, LaneMask lanes) { warp.bulk_groups.commit(lanes); }

void wait_for_copies(Warp& warp, const Op& op, LaneMask lanes) {
  const Actor copies = warp.cluster.actors.of(Stream::copies, warp.index);
  warp.lane_order.await_copies(warp.clock[copies] + 1);
  warp.clock.raise(copies, warp.copy_groups.all_but(op.mode, lanes));
}

void wait_for_bulk(Warp& warp, const Op& op, LaneMask lanes) {
  const Time time = warp.bulk_groups.all_but(op.mode, lanes);
  warp.clock.raise(warp.cluster.actors.of(Stream::bulk_reads, warp.index), time);
  if (!op.form->has(Modifier::read))
    warp.clock.raise(warp.cluster.actors.of(Stream::bulk_writes, warp.index), time);
}

/// The sources are the destination, the source, the size, and those there are of the mbarrier and the
/// multicast mask.
void copy_bulk(Warp& warp, const Op& op, LaneMask lanes) {
  const std::optional<Reduction> reduction = reduction_of(*op.form, op.form->type());
  const unsigned flags = reduction ? Stamp::strong : 0;
  for (const int lane : EachLane(lanes)) {
    const auto operand = [&](int index) { return warp.get(op.source(index), lane); };
    const uint64_t bytes = operand(2);
    if (bytes % chunk_bytes != 0) reject_size(warp, op, lane, bytes, "no multiple of 16");
    const auto read = [&](const Accessor& reader) {
      const Place from = reader.locate(lane, operand(1), bytes, chunk_bytes);
      reader.track(from, bytes, lane);
      return from;
    };
    if (op.source_count() == 3) {
      const Accessor writer = group_accessor(warp, op, AddressSpace::global, flags | Stamp::writes);
      const Place to = writer.locate(lane, operand(0), bytes, chunk_bytes);
      const Place from = read(group_accessor(warp, op, AddressSpace::shared_cta, 0));
      const Shadow::Hold hold = reduction ? Shadow::Hold() : writer.hold(to, bytes);
      writer.track(to, bytes, lane, transfer(warp, op, lane, to, from, bytes, reduction));
      continue;
    }
    const auto ranks = op.source_count() == 5 ? std::optional<uint32_t>(operand(4) & 0xffff) : std::nullopt;
    const std::vector<Delivery> all = deliveries(warp, op, lane, operand(0), operand(3), ranks, flags);
    const Place from = read(all[0].accessor(op.form->spaces[1], 0));
    for (const Delivery& delivery : all) {
      const Place to = delivery.locate(bytes, chunk_bytes);
      transfer(warp, op, lane, to, from, bytes, reduction);
      delivery.complete(to, bytes, bytes);
    }
  }
}

/// The sources are the address, the values and the mbarrier.
void store_async(Warp& warp, const Op& op, LaneMask lanes) {
  const std::optional<Reduction> reduction = reduction_of(*op.form, op.form->type());
  const size_t size = ptx::bits_of(op.form->type()) / 8;
  const size_t bytes = size * op.form->vector;
  for (const int lane : EachLane(lanes)) {
    const Delivery delivery(warp, op, lane, warp.get(op.source(0), lane), warp.get(op.slots.back(), lane),
                            reduction ? Stamp::strong : 0);
    const Place to = delivery.locate(bytes, bytes);
    for (int element = 0; element < op.form->vector; ++element) {
      const uint64_t value = warp.get(op.source(1 + element), lane);
      const Place place = to + element * size;
      if (reduction) {
        reduction->apply(place.data(), reinterpret_cast<const std::byte*>(&value), size);
      } else {
        std::memcpy(place.data(), &value, size);
        store_taint(warp, op, taint_of(warp, op.source(1 + element)), lane, place, size);
      }
    }
    delivery.complete(to, bytes, bytes);
  }
}

void translate_copy_async(Translator& t) {
  const auto size = static_cast<uint32_t>(t.immediate("size"));
  const Slot taken = t.has_operand("ignore_src") ? select(t, t.source("ignore_src"), t.word(0), t.word(size))
                                                 : t.source_or("src_size", size);
  t.emit(copy_async, {}, {t.source("dst"), t.source("src"), taken}, Op::decides).mode = size;
}

void translate_copy_bulk(Translator& t) {
  if (t.has(Modifier::cp_mask)) throw NotEmulated();
  Slots sources = t.sources();
  if (t.has_operand("policy")) sources.pop_back();
  t.emit(copy_bulk, {}, sources, Op::decides);
}

}  // namespace

bool translate_copy(Translator& t) {
  switch (t.operation()) {
    case Operation::cp_async: translate_copy_async(t); break;
    case Operation::cp_async_commit_group: t.emit(commit_copies, {}, {}); break;
    case Operation::cp_async_wait_group: t.emit(wait_for_copies, {}, {}).mode = t.immediate("pending"); break;
    case Operation::cp_async_wait_all:
      t.emit(commit_copies, {}, {});
      t.emit(wait_for_copies, {}, {});
      break;
    case Operation::cp_async_bulk:
    case Operation::cp_reduce_async_bulk: translate_copy_bulk(t); break;
    case Operation::cp_async_bulk_commit_group: t.emit(commit_bulk, {}, {}); break;
    case Operation::cp_async_bulk_wait_group:
      t.emit(wait_for_bulk, {}, {}).mode = t.immediate("pending");
      break;
    case Operation::st_async:
    case Operation::red_async:
      if (!t.has_operand("mbar")) throw NotEmulated();
      t.emit(store_async, {}, t.sources());
      break;
    default: return false;
  }
  return true;
}

}  // namespace warploom::emulator

#include <utility>

#include "emulator/instructions/basics.hpp"
#include "emulator/instructions/families.hpp"
#include "emulator/machine/accessor.hpp"
#include "emulator/machine/barriers.hpp"
#include "emulator/reports/reports.hpp"
#include "emulator/simd.hpp"
#include "support/fail.hpp"

// The address of the mbarrier is each op's first source. An arrival's state has the phase in its low word,
// and the pending count in its high word.

namespace warploom::emulator {
namespace {

using ptx::AddressSpace;
using ptx::Modifier;
using ptx::Operation;

constexpr uint64_t most_count = (1 << 20) - 1;

uint32_t checked_count(Warp& warp, const Op& op, int lane, int source, uint64_t least, uint64_t most,
                       std::string_view what) {
  const uint32_t count = warp.words(op.source(source))[lane];
  if (count >= least && count <= most) return count;
  const Site site = site_of(warp, op, lane);
  fault(
      site, "invalid-mbarrier-count",
      fmt::format("{} counts {} {}, where {} to {} are possible", describe(site), count, what, least, most));
}

void initialise(Warp& warp, const Op& op, LaneMask lanes) {
  Cluster& cluster = warp.cluster;
  const Accessor accessor(warp, op, AddressSpace::shared_cta, Stamp::writes);
  for (const int lane : EachLane(lanes)) {
    const Place place =
        accessor.locate(lane, warp.wides(op.source(0))[lane], sizeof(uint64_t), sizeof(uint64_t));
    const uint32_t count = checked_count(warp, op, lane, 1, 1, most_count, "arrivals");
    Mbarrier& barrier = warp.block.mbarriers[place.offset];
    if (barrier.actor == 0) barrier.actor = cluster.actors.of(Stream::mbarriers, cluster.mbarrier_count++);
    if (barrier.actor >= Stamp::most_actors) refuse(warp, op, "of so many mbarriers");
    barrier = {.valid = true,
               .expected = count,
               .pending = count,
               .actor = barrier.actor,
               .time = barrier.time + 1,
               .initialisation = accessor.stamp()};
    barrier.initialisation.lane = lane;
  }
  cluster.activity.progressed = true;
}

void invalidate(Warp& warp, const Op& op, LaneMask lanes) {
  // Several threads may do it.
  const Accessor accessor(warp, op, AddressSpace::shared_cta, Stamp::writes);
  for (const int lane : EachLane(lanes)) {
    const Place place =
        accessor.locate(lane, warp.wides(op.source(0))[lane], sizeof(uint64_t), sizeof(uint64_t));
    if (const auto found = warp.block.mbarriers.find(place.offset); found != warp.block.mbarriers.end())
      found->second.valid = false;
  }
}

/// The other sources are the arrivals, and the bytes to expect.
void arrive(Warp& warp, const Op& op, LaneMask lanes) {
  const Operation operation = op.form->operation;
  const bool drops =
      operation == Operation::mbarrier_arrive_drop || operation == Operation::mbarrier_arrive_drop_expect_tx;
  const bool releases = !op.form->has(Modifier::relaxed);
  const Accessor visitor(warp, op, AddressSpace::shared_cluster, Stamp::writes);
  const Mbarrier* previous = nullptr;
  for (const int lane : EachLane(lanes)) {
    auto [barrier, block] = mbarrier_at(warp, op, lane, warp.wides(op.source(0))[lane], op.form->space());
    const uint32_t bytes = checked_count(warp, op, lane, 2, 0, most_count, "bytes");
    const uint32_t arrivals =
        checked_count(warp, op, lane, 1, 0, barrier.pending, "more arrivals in the phase");
    const uint64_t state = static_cast<uint64_t>(barrier.pending) << 32 | barrier.phase;
    visitor.visit(block, lane);
    if (arrivals != 0 && &barrier != std::exchange(previous, &barrier))
      release_into(barrier.gathering, warp, releases);
    if (bytes != 0) barrier.last_expectation = &op;
    if (drops) barrier.expected -= arrivals;
    update(barrier, warp, arrivals, operation == Operation::mbarrier_complete_tx ? -int64_t{bytes} : bytes);
    if (op.result_count != 0) warp.wides(op.result())[lane] = state;
  }
}

/// The second source is a state, or a parity.
void test(Warp& warp, const Op& op, LaneMask lanes) {
  const uint64_t* addresses = warp.wides(op.source(0));
  const uint32_t* phases = warp.words(op.source(1));
  LaneMask complete = 0;
  for (LaneMask rest = lanes; rest != 0;) {
    const int first = first_lane(rest);
    const LaneMask same = rest & lanes_where([&](int lane) { return addresses[lane] == addresses[first]; });
    rest &= ~same;
    const Mbarrier& barrier = mbarrier_at(warp, op, first, addresses[first], AddressSpace::shared_cta).first;
    const LaneMask through =
        same & lanes_where([&](int lane) { return ((phases[lane] ^ barrier.phase) & 1) != 0; });
    complete |= through;
    if (through != same) warp.rest(op, Wait::Kind::mbarrier, addresses[first] - warp.block.shared.address);
    if (through == 0) continue;
    warp.clock.join(barrier.released);
    warp.tick();
  }
  warp.set_predicate(op.result(), complete, lanes);
}

/// The copies are complete already, so the arrival is at once, and tells those who wait of them.
void arrive_after_copies(Warp& warp, const Op& op, LaneMask lanes) {
  const Time time = warp.copy_groups.cut();
  for (const int lane : EachLane(lanes)) {
    Mbarrier& barrier =
        mbarrier_at(warp, op, lane, warp.wides(op.source(0))[lane], AddressSpace::shared_cta).first;
    barrier.gathering.raise(warp.cluster.actors.of(Stream::copies, warp.index), time);
    update(barrier, warp, checked_count(warp, op, lane, 1, 0, barrier.pending, "more arrivals in the phase"),
           0);
  }
}

void emit_test(Translator& t, std::string_view phase) {
  t.emit(vectorised<test>(), t.results(), {t.source("mbar"), t.resized(t.source(phase), Width::word)},
         Op::decides);
}

}  // namespace

bool translate_mbarrier(Translator& t) {
  switch (t.operation()) {
    case Operation::mbarrier_init: t.emit(initialise, {}, t.sources(), Op::decides); break;
    case Operation::mbarrier_inval: t.emit(invalidate, {}, t.sources(), Op::decides); break;
    case Operation::mbarrier_expect_tx:
    case Operation::mbarrier_complete_tx:
      t.emit(arrive, {}, {t.source("mbar"), t.word(0), t.source("bytes")}, Op::decides);
      break;
    case Operation::mbarrier_arrive:
    case Operation::mbarrier_arrive_expect_tx:
    case Operation::mbarrier_arrive_drop:
    case Operation::mbarrier_arrive_drop_expect_tx:
      t.emit(arrive, t.results(), {t.source("mbar"), t.source_or("count", 1), t.source_or("bytes", 0)},
             Op::decides);
      break;
    case Operation::mbarrier_test_wait:
    case Operation::mbarrier_try_wait: emit_test(t, "state"); break;
    case Operation::mbarrier_test_wait_parity:
    case Operation::mbarrier_try_wait_parity: emit_test(t, "parity"); break;
    case Operation::mbarrier_pending_count: t.assign(part_of(t, t.source("state"), 32, 1)); break;
    case Operation::cp_async_mbarrier_arrive:
      t.emit(arrive_after_copies, {}, {t.source("mbar"), t.word(t.has(Modifier::noinc) ? 1 : 0)},
             Op::decides);
      break;
    default: return false;
  }
  return true;
}

}  // namespace warploom::emulator

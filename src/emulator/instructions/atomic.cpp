#include "emulator/instructions/families.hpp"
#include "emulator/instructions/overrun.hpp"
#include "emulator/instructions/reduction.hpp"
#include "emulator/ordering/flags.hpp"
#include "emulator/ordering/taint.hpp"

namespace warploom::emulator {
namespace {

using ptx::Modifier;
using ptx::Operation;

/// The sources are the address, `count` values, and for `cas` as many to swap in.
struct Atomic {
  ptx::AddressSpace space;
  Semantics semantics;
  Reduction reduction;
  int count;
  uint32_t element_bytes;
  Slot memo = 0;  ///< If the old value is used.
};

/// Returns whether memory changed.
bool update_lane(Warp& warp, const Op& op, const Atomic& atomic, Place place, int lane) {
  const uint32_t size = atomic.element_bytes;
  const bool swaps = atomic.reduction.operation == Modifier::cas;
  const auto operand = [&](int index) {
    return warp.get(op.source(1 + index), lane) & (~uint64_t{0} >> (64 - 8 * size));
  };
  std::array<uint64_t, 8> old{};
  bool matches = true;
  for (int index = 0; index < atomic.count; ++index) {
    std::memcpy(&old[index], place.data() + index * size, size);
    matches = matches && old[index] == operand(index);
  }
  bool changed = false;
  for (int index = 0; index < atomic.count && (matches || !swaps); ++index) {
    const uint64_t value = swaps ? operand(atomic.count + index)
                                 : atomic.reduction.combine(old[index], operand(index),
                                                            place.region->kind == Region::Kind::global);
    changed = changed || value != old[index];
    std::memcpy(place.data() + index * size, &value, size);
  }
  for (int index = 0; index < op.result_count; ++index) warp.set(op.result(index), lane, old[index]);
  return changed;
}

void pass_taint(Warp& warp, const Op& op, const Atomic& atomic, const Reach& reach) {
  const uint32_t bytes = atomic.count * atomic.element_bytes;
  const Taint old = taint_from(warp, op, *reach.region, reach.undefined_lanes(bytes));
  Taint taint = atomic.reduction.operation == Modifier::exch ? Taint() : old;
  for (int source = 1; source < op.source_count(); ++source)
    taint = taint | taint_of(warp, op.source(source));
  for (const int lane : EachLane((taint.lanes | old.lanes) & reach.lanes))
    store_taint(warp, op, taint, lane, reach[lane], bytes);
  for (int index = 0; index < op.result_count; ++index) set_taint(warp, op.result(index), old, reach.lanes);
}

void update(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& atomic = op.as<Atomic>();
  const uint32_t bytes = atomic.count * atomic.element_bytes;
  const unsigned flags = atomic.semantics.flags() | Stamp::writes |
                         (atomic.reduction.operation == Modifier::cas ? Stamp::compares : 0);
  check_address(warp, op, op.source(0), lanes);
  for (LaneMask rest = lanes; rest != 0;) {
    const Reach reach = Accessor(warp, op, atomic.space, flags).reach(warp.wides(op.source(0)), rest, bytes);
    rest &= ~reach.lanes;
    const auto lock = lock_if_global(warp, reach);
    pass_taint(warp, op, atomic, reach);
    bool changed = false;
    for (const int lane : EachLane(reach.lanes)) changed |= update_lane(warp, op, atomic, reach[lane], lane);
    if (atomic.memo != 0) observe(warp, reach, atomic.semantics);
    const Accessor accessor(warp, op, atomic.space, flags);
    accessor.track(reach, bytes);
    accessor.count_banks(reach, bytes);
    release(warp, reach, atomic.semantics, true);
    if (changed) {
      warp.cluster.activity.progressed = true;
    } else if (atomic.memo != 0) {
      rest_if_repeated(warp, op, lanes, reach, atomic.memo);
    }
  }
}

}  // namespace

bool translate_atomic(Translator& t) {
  if (t.operation() != Operation::atom && t.operation() != Operation::red) return false;
  const bool wide = t.type() == ptx::Type::b128;
  if (wide && t.form.vector != 1) t.reject("takes no vector of 128-bit values");
  Atomic atomic{.space = t.form.space(),
                .semantics = semantics_of(t.form, true),
                .reduction = {t.get(ptx::ModifierGroup::reduction), t.type()},
                .count = t.form.vector * (wide ? 2 : 1),
                .element_bytes = wide ? 8U : ptx::bits_of(t.type()) / 8};
  // One whose result nothing reads cannot tell what it came after, so it acquires nothing.
  if (t.operation() == Operation::atom && t.any_register("d", &FunctionLayout::reads)) {
    atomic.memo = t.builder.new_slot(Width::wide);
    t.builder.program.acquires = true;
  }
  const Slots sources = t.has(Modifier::cas) ? t.sources({"a", "b", "c"}) : t.sources({"a", "b"});
  check_overrun(t, sources[0]);
  t.emit(update, t.results(), sources, Op::own_taint).detail = std::make_shared<Atomic>(atomic);
  return true;
}

}  // namespace warploom::emulator

#include "emulator/floats.hpp"
#include "emulator/instructions/basics.hpp"
#include "emulator/instructions/families.hpp"
#include "emulator/instructions/reduction.hpp"
#include "emulator/ordering/taint.hpp"
#include "emulator/reports/reports.hpp"
#include "emulator/simd.hpp"
#include "support/fail.hpp"

// Shuffles, votes and reductions across a warp. Each lane names its own group of members, in the last source.

namespace warploom::emulator {
namespace {

using ptx::Modifier;
using ptx::Operation;

/// Calls `visit` with each group that these lanes form.
template <typename Visitor>
void each_group(Warp& warp, const Op& op, LaneMask lanes, Visitor visit) {
  const uint32_t* masks = warp.words(op.slots.back());
  while (lanes != 0) {
    const int first = first_lane(lanes);
    if (!has_lane(masks[first], first)) {
      const Site site = site_of(warp, op, first);
      fault(site, "invalid-member-mask",
            fmt::format("{} has the mask {:#010x}, which leaves out that thread", describe(site),
                        masks[first]));
    }
    visit(lanes & masks[first]);
    lanes &= ~masks[first];
  }
}

void fill(Warp& warp, Slot slot, uint32_t value, LaneMask lanes) {
  Lanes<uint32_t> values;
  values.fill(value);
  warp.write(slot, values, lanes);
}

void shuffle(Warp& warp, const Op& op, LaneMask lanes) {
  const auto mode = static_cast<Modifier>(op.mode);
  const uint32_t* steps = warp.words(op.source(1));
  const uint32_t* controls = warp.words(op.source(2));
  Lanes<int> from;
  LaneMask valid = 0;
  for (int lane = 0; lane < warp_size; ++lane) {
    const auto step = static_cast<int>(steps[lane] & 31);
    const auto segment = static_cast<int>(controls[lane] >> 8 & 31);
    const int bound = (lane & segment) | static_cast<int>(controls[lane] & 31 & ~segment);
    const int other = mode == Modifier::up     ? lane - step
                      : mode == Modifier::down ? lane + step
                      : mode == Modifier::bfly ? lane ^ step
                                               : (lane & segment) | (step & ~segment);
    const bool inside = mode == Modifier::up ? other >= bound : other <= bound;
    from[lane] = inside ? other : lane;
    valid |= lane_bit[lane] & -static_cast<LaneMask>(inside);
  }
  const uint32_t* values = warp.words(op.source(0));
  Lanes<uint32_t> results;
  for (int lane = 0; lane < warp_size; ++lane) results[lane] = values[from[lane]];
  warp.write(op.result(0), results, lanes);
  warp.set_predicate(op.result(1), valid, lanes);
  if (!warp.tainted) return;
  Taint taint = warp.taints[op.source(0)];
  taint.lanes = lanes_where([&, before = taint.lanes](int lane) { return has_lane(before, from[lane]); });
  set_taint(warp, op.result(0), taint, lanes);
  set_taint(warp, op.result(1), {}, lanes);
}

void vote(Warp& warp, const Op& op, LaneMask lanes) {
  const auto mode = static_cast<Modifier>(op.mode);
  const LaneMask votes = warp.predicate(op.source(0));
  each_group(warp, op, lanes, [&](LaneMask group) {
    const LaneMask ayes = votes & group;
    if (mode == Modifier::ballot) return fill(warp, op.result(), ayes, group);
    const bool holds =
        mode == Modifier::any ? ayes != 0 : ayes == group || (mode == Modifier::uni && ayes == 0);
    warp.set_predicate(op.result(), holds ? all_lanes : 0, group);
  });
}

void match(Warp& warp, const Op& op, LaneMask lanes) {
  Lanes<uint64_t> values;
  for (int lane = 0; lane < warp_size; ++lane) values[lane] = warp.get(op.source(0), lane);
  each_group(warp, op, lanes, [&](LaneMask group) {
    for (LaneMask rest = group; rest != 0;) {
      const LaneMask equal =
          group & lanes_where([&](int lane) { return values[lane] == values[first_lane(rest)]; });
      const bool all = static_cast<Modifier>(op.mode) == Modifier::all;
      fill(warp, op.result(0), all && equal != group ? 0 : equal, equal);
      if (all) warp.set_predicate(op.result(1), equal == group ? all_lanes : 0, equal);
      rest &= ~equal;
    }
  });
}

void reduce(Warp& warp, const Op& op, LaneMask lanes) {
  const Reduction reduction{static_cast<Modifier>(op.mode), op.form->type()};
  const bool keeps_nan = op.form->has(Modifier::propagate_nan);
  const uint32_t kept_bits = op.form->has(Modifier::abs) ? 0x7fffffff : ~0U;
  const auto combine = [&](uint32_t x, uint32_t y) {
    if (reduction.type != ptx::Type::f32) return static_cast<uint32_t>(reduction.combine(x, y, false));
    if (keeps_nan && std::isunordered(as_float(x), as_float(y))) return canonical_nan;
    return bits_of(
        canonical((reduction.operation == Modifier::max ? extreme<true, float>
                                                        : extreme<false, float>)(as_float(x), as_float(y))));
  };
  const uint32_t* values = warp.words(op.source(0));
  each_group(warp, op, lanes, [&](LaneMask group) {
    uint32_t total = values[first_lane(group)] & kept_bits;
    for (const int lane : EachLane(group & (group - 1))) total = combine(total, values[lane] & kept_bits);
    fill(warp, op.result(), total, group);
  });
}

void elect(Warp& warp, const Op& op, LaneMask lanes) {
  each_group(warp, op, lanes, [&](LaneMask group) {
    fill(warp, op.result(0), first_lane(group), group);
    warp.set_predicate(op.result(1), lane_bit[first_lane(group)], group);
  });
}

void active_mask(Warp& warp, const Op& op, LaneMask lanes) { fill(warp, op.result(), lanes, lanes); }

void emit_collective(Translator& t, Handler handler, unsigned traits = 0) {
  Slots sources = t.sources();
  const bool waits = t.has_operand("mask");
  if (!waits) sources.push_back(t.word(all_lanes));
  if (t.operation() != Operation::bar_warp_sync) traits |= Op::exchanges;
  Op& op = t.emit(handler, t.results(), sources, traits | (waits ? Op::collective : 0));
  op.members = sources.back();
  op.mode = static_cast<uint32_t>(
      t.get(t.operation() == Operation::redux ? ptx::ModifierGroup::reduction : ptx::ModifierGroup::mode));
}

}  // namespace

bool translate_collective(Translator& t) {
  switch (t.operation()) {
    case Operation::shfl: emit_collective(t, vectorised<shuffle>(), Op::own_taint); break;
    case Operation::vote: emit_collective(t, vote); break;
    case Operation::match: emit_collective(t, match); break;
    case Operation::redux: emit_collective(t, reduce); break;
    case Operation::elect: emit_collective(t, elect); break;
    case Operation::bar_warp_sync: emit_collective(t, do_nothing); break;
    case Operation::activemask: t.emit(active_mask, t.results(), {}); break;
    default: return false;
  }
  return true;
}

}  // namespace warploom::emulator

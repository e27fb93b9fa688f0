#include "emulator/ordering/taint.hpp"

#include "emulator/reports/reports.hpp"
#include "support/fail.hpp"

namespace warploom::emulator {

void set_taint(Warp& warp, Slot slot, Taint taint, LaneMask lanes) {
  if (!warp.tainted) {
    if ((taint.lanes & lanes) == 0 || !warp.cluster.machine.options.check_ordering) return;
    warp.taints.assign(warp.program.widths.size(), {});
    warp.tainted = true;
  }
  warp.taints[slot] = within(taint, lanes) | within(warp.taints[slot], ~lanes);
}

Taint taint_from(const Warp& warp, const Op& op, const Region& region, LaneMask lanes) {
  return {lanes, warp.program.index_of(op), region.kind};
}

namespace {

/// Where the outcome of an op does not depend on the undefined source after all.
LaneMask absorbed(const Warp& warp, const Op& op, Taint taint) {
  using enum ptx::Operation;
  if (op.form == nullptr || op.result_count != 1) return 0;
  const ptx::Operation operation = op.form->operation;
  if (warp.program.widths[op.result()] != Width::predicate) {
    // This is how a bit field is first set in a struct on the stack.
    return taint.space == Region::Kind::local && (operation == and_ || operation == or_ || operation == bfi)
               ? all_lanes
               : 0;
  }
  const bool conjunction = operation == and_ || op.form->has(ptx::Modifier::and_);
  if (!conjunction && operation != or_ && !op.form->has(ptx::Modifier::or_)) return 0;
  LaneMask decided = 0;
  for (int index = 0; index < op.source_count(); ++index) {
    const Slot source = op.source(index);
    if (warp.program.widths[source] != Width::predicate || source == Program::always) continue;
    decided |= (conjunction ? ~warp.predicate(source) : warp.predicate(source)) & ~warp.taints[source].lanes;
  }
  return decided;
}

}  // namespace

void spread_taint(Warp& warp, const Op& op, LaneMask lanes) {
  Taint taint;
  for (int source = 0; source < op.source_count(); ++source)
    taint = taint | within(warp.taints[op.source(source)], lanes);
  if (taint.lanes != 0) taint.lanes &= ~absorbed(warp, op, taint);
  if (op.has(Op::decides)) report_taint(warp, op, taint, "depends on");
  for (int result = 0; result < op.result_count; ++result) {
    set_taint(warp, op.result(result), taint | warp.taints[op.guard], lanes);
  }
}

void check_guard(Warp& warp, const Op& op) {
  if (op.result_count == 0)
    report_taint(warp, op, within(warp.taints[op.guard], warp.running.lanes), "is guarded by");
}

void check_address(Warp& warp, const Op& op, Slot address, LaneMask lanes) {
  report_taint(warp, op, within(taint_of(warp, address), lanes), "takes its address from");
}

void report_taint(Warp& warp, const Op& op, Taint taint, std::string_view use) {
  if (taint.lanes == 0) return;
  const Site site = site_of(warp, op, first_lane(taint.lanes));
  const Site origin = site_of(warp, warp.program.ops[taint.op], site.lane);
  const bool local = taint.space == Region::Kind::local;
  const bool shared = taint.space == Region::Kind::shared;
  const auto message = [&] {
    return fmt::format("{} {} a value that comes from uninitialised {} memory, read by {} at line {}",
                       describe(site), use,
                       local    ? "local"
                       : shared ? "shared"
                                : "global",
                       warp.program.mnemonic(warp.program.ops[taint.op]), origin.line());
  };
  // Copying a struct from the stack copies its padding too.
  const Severity severity = local && use == "stores" ? Severity::warning : Severity::error;
  report(site, severity,
         local    ? "uninitialised-local"
         : shared ? "uninitialised-shared"
                  : "uninitialised-global",
         message, &origin);
}

void store_taint(Warp& warp, const Op& op, Taint taint, int lane, Place place, uint64_t bytes) {
  const bool escapes = place.region->kind == Region::Kind::global;
  if (escapes) report_taint(warp, op, within(taint, lane_bit[lane]), "stores");
  place.define(bytes, escapes || !has_lane(taint.lanes, lane));
}

void copy_taint(Warp& warp, const Op& op, int lane, Place to, Place from, uint64_t bytes) {
  if (!from.any_undefined(bytes)) {
    to.define(bytes);
  } else if (to.region->kind == Region::Kind::global) {
    store_taint(warp, op, taint_from(warp, op, *from.region, all_lanes), lane, to, bytes);
  } else if (to.region->undefined != nullptr) {
    std::memmove(to.region->undefined + to.offset, from.region->undefined + from.offset, bytes);
  }
}

}  // namespace warploom::emulator

#include "emulator/ordering/wgmma_registers.hpp"

#include <algorithm>
#include <utility>

#include "emulator/reports/reports.hpp"
#include "support/fail.hpp"

namespace warploom::emulator {
namespace {

bool is_wgmma(const Op& op) {
  return op.form != nullptr && op.form->operation == ptx::Operation::wgmma_mma_async &&
         op.has(Op::collective);
}

void report_in_flight(Warp& warp, const Op& op, const WgmmaState::Use& use, bool writes) {
  const Site site = site_of(warp, op, first_lane(warp.live));
  const Site other = site_of(warp, warp.program.ops[use.wgmma], site.lane);
  // Compilers do both of these and count on ptxas, which waits for the wgmma or takes other registers.
  const std::string_view bent = use.as_source        ? "wgmma-source-overwritten"
                                : op.has(Op::copies) ? "wgmma-accumulator-moved"
                                                     : "";
  const auto message = [&] {
    return fmt::format("{} {} {} of the wgmma at line {}, which no wgmma.wait_group has completed",
                       describe(site), writes ? "writes" : "reads",
                       use.as_source ? "a register of A" : "an accumulator", other.line());
  };
  report(site, bent.empty() ? Severity::error : Severity::note, bent.empty() ? "wgmma-wait-missing" : bent,
         message, &other);
}

void report_unfenced(Warp& warp, const Op& wgmma, const WgmmaState::Use& use) {
  const Site site = site_of(warp, wgmma, first_lane(warp.live));
  const Site other = site_of(warp, warp.program.ops[use.writer], site.lane);
  // Compilers sink arithmetic below a fence, and ptxas moves the fence down again.
  const bool early = warp.wgmma.fenced_since_commit;
  const auto message = [&] {
    if (use.writer == 0) return fmt::format("{} has no wgmma.fence before it", describe(site));
    return fmt::format("{} uses a register that is written at line {}, with no wgmma.fence between them",
                       describe(site), other.line());
  };
  report(site, early ? Severity::note : Severity::error, early ? "wgmma-fence-early" : "wgmma-fence-missing",
         message, use.writer == 0 ? nullptr : &other);
}

}  // namespace

void watch_wgmma_registers(Program& program) {
  std::vector<bool> watched(program.widths.size());
  std::vector<std::vector<Slot>> copies(program.widths.size());
  std::vector<Slot> pending;
  for (const Op& op : program.ops) {
    if (op.has(Op::copies)) copies[op.source(0)].push_back(op.result());
    if (!is_wgmma(op)) continue;
    program.has_wgmma = true;
    std::ranges::copy_if(op.slots, std::back_inserter(pending),
                         [&](Slot slot) { return program.widths[slot] == Width::word; });
  }
  while (!pending.empty()) {
    const Slot slot = pending.back();
    pending.pop_back();
    if (watched[slot]) continue;
    watched[slot] = true;
    pending.insert(pending.end(), copies[slot].begin(), copies[slot].end());
  }
  for (Op& op : program.ops) {
    if (!is_wgmma(op) && std::ranges::any_of(op.slots, [&](Slot slot) { return watched[slot]; }))
      op.traits |= Op::watched;
  }
}

void check_wgmma_registers(Warp& warp, const Op& op) {
  WgmmaState& state = warp.wgmma;
  WgmmaState::Use inherited;
  for (size_t place = op.slots.size(); place-- > 0;) {
    WgmmaState::Use& use = state.uses[op.slots[place]];
    const bool writes = place < op.result_count;
    if (use.group > state.completed && (writes || !use.as_source)) {
      if (!writes || !use.copied) report_in_flight(warp, op, use, writes);
      if (!writes && op.has(Op::copies)) inherited = {.group = use.group, .wgmma = use.wgmma, .copied = true};
    }
    if (!writes) continue;
    use = inherited;
    use.fences_when_written = state.fences;
    use.writer = warp.program.index_of(op);
  }
}

void claim_registers(Warp& warp, const Op& wgmma, std::span<const Slot> accumulators,
                     std::span<const Slot> factors) {
  if (!warp.cluster.machine.options.check_ordering) return;
  WgmmaState& state = warp.wgmma;
  bool fenced = true;
  const auto claim = [&](Slot slot, bool as_source) {
    WgmmaState::Use& use = state.uses[slot];
    if (use.fences_when_written == state.fences && !use.copied && std::exchange(fenced, false))
      report_unfenced(warp, wgmma, use);
    if (as_source && use.group > state.completed && !use.as_source) report_in_flight(warp, wgmma, use, false);
    use = {.group = state.committed + 1,
           .wgmma = warp.program.index_of(wgmma),
           .as_source = as_source,
           .fences_when_written = UINT32_MAX};
  };
  for (const Slot slot : factors) claim(slot, true);
  for (const Slot slot : accumulators) claim(slot, false);
}

}  // namespace warploom::emulator

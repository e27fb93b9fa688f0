#include "emulator/instructions/families.hpp"
#include "emulator/ordering/dependent_launch.hpp"
#include "emulator/reports/reports.hpp"
#include "support/fail.hpp"

namespace warploom::emulator {
namespace {

using ptx::Operation;
using ptx::Symbol;

void branch(Warp& warp, const Op& op, LaneMask lanes) { warp.jump(lanes, op.targets[0], warp.running.depth); }

void branch_by_index(Warp& warp, const Op& op, LaneMask lanes) {
  const uint32_t* indices = warp.words(op.source(0));
  while (lanes != 0) {
    const uint32_t index = indices[first_lane(lanes)];
    if (index >= op.targets.size()) {
      const Site site = site_of(warp, op, first_lane(lanes));
      fault(site, "invalid-target",
            fmt::format("{} has the index {}, and {} targets", describe(site), index, op.targets.size()));
    }
    const LaneMask same = lanes & lanes_where([&](int lane) { return indices[lane] == index; });
    warp.jump(same, op.targets[index], warp.running.depth);
    lanes &= ~same;
  }
}

void exit_threads(Warp& warp, const Op& /*op*/, LaneMask lanes) {
  for (const int lane : EachLane(warp.running.depth == 0 ? 0 : lanes)) {
    warp.stacks.calls[lane].clear();
    warp.stacks.saved[lane].clear();
  }
  warp.exit(lanes);
}

void trap(Warp& warp, const Op& op, LaneMask lanes) {
  const Site site = site_of(warp, op, first_lane(lanes));
  fault(site, "trap", fmt::format("{} aborts the kernel", describe(site)));
}

void sleep(Warp& warp, const Op& op, LaneMask lanes) {
  warp.cycles += warp.words(op.source(0))[first_lane(lanes)];
}

void set_register_budget(Warp& warp, const Op& op, LaneMask /*lanes*/) {
  constexpr uint32_t registers_in_a_lane = 65536 / warp_size;
  uint32_t taken = op.mode;
  for (const Warp* other : warp.block.warps)
    taken += other != &warp && other->live != 0 ? other->register_budget : 0;
  if (taken > registers_in_a_lane && op.form->operation == Operation::setmaxnreg_inc) {
    return warp.block_at(op, Wait::Kind::registers);
  }
  warp.register_budget = op.mode;
}

uint32_t destination_of(const Translator& t, Symbol label) {
  if (label.kind != Symbol::Kind::label) t.reject("names no label of its function");
  return t.function.destination(label);
}

void translate_indexed_branch(Translator& t) {
  const Symbol list = t.symbol(t.operand("targets"));
  if (list.kind != Symbol::Kind::target_list) t.reject("names no .branchtargets");
  Op& op = t.emit(branch_by_index, {}, {t.source("index")}, Op::ends_flow | Op::decides);
  for (const Symbol label : t.function.target_lists[list.index])
    op.targets.push_back(destination_of(t, label));
}

}  // namespace

Handler return_handler(uint32_t routine) { return routine == 0 ? exit_threads : return_from_call; }

bool translate_control(Translator& t) {
  switch (t.operation()) {
    case Operation::bra:
      t.emit(branch, {}, {}, Op::ends_flow).targets = {destination_of(t, t.symbol(t.operand("target")))};
      break;
    case Operation::brx_idx: translate_indexed_branch(t); break;
    case Operation::ret: t.emit(return_handler(t.routine), {}, {}, Op::ends_flow); break;
    case Operation::exit: t.emit(exit_threads, {}, {}, Op::ends_flow); break;
    case Operation::trap:
    case Operation::brkpt: t.emit(trap, {}, {}, Op::ends_flow); break;
    case Operation::nanosleep: t.emit(sleep, {}, t.sources()); break;
    case Operation::setmaxnreg_inc:
    case Operation::setmaxnreg_dec: t.emit(set_register_budget, {}, {}).mode = t.immediate("count"); break;
    case Operation::griddepcontrol:
      // The next launch starts only after this one, whenever it is allowed to.
      if (!t.has(ptx::Modifier::wait)) break;
      t.builder.program.has_grid_wait = true;
      t.emit(wait_for_earlier_grid, {}, {});
      break;
    case Operation::pmevent: break;
    default: return false;
  }
  return true;
}

}  // namespace warploom::emulator

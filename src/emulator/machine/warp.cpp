#include "emulator/machine/warp.hpp"

#include <algorithm>

#include "emulator/machine/barriers.hpp"
#include "emulator/machine/cluster.hpp"
#include "emulator/machine/special_registers.hpp"
#include "emulator/ordering/taint.hpp"
#include "emulator/ordering/wgmma_registers.hpp"
#include "support/integers.hpp"

namespace warploom::emulator {
namespace {

constexpr int64_t ops_in_a_turn = 20'000;

/// Whether lanes at these two collective ops can execute them as one.
bool same_kind(const Op& x, const Op& y) {
  return &x == &y || (!x.has(Op::aligned) && !y.has(Op::aligned) && x.run == y.run && x.mode == y.mode &&
                      x.slots.size() == y.slots.size());
}

}  // namespace

void CommitGroups::commit(LaneMask lanes) {
  // Completing a later group completes the earlier ones, so forgetting old ones loses nothing.
  constexpr size_t remembered = 128;
  if (groups_.size() == 2 * remembered) groups_.erase(groups_.begin(), groups_.begin() + remembered);
  groups_.emplace_back(cut(), lanes);
}

Time CommitGroups::all_but(uint32_t pending, LaneMask lanes) const {
  Lanes<uint32_t> newer{};
  for (size_t index = groups_.size(); index-- > 0;) {
    const auto [time, members] = groups_[index];
    for (const int lane : EachLane(members & lanes)) {
      if (newer[lane]++ == pending) return time;
    }
  }
  return 0;
}

uint32_t Stacks::push(int lane, uint32_t bytes, uint32_t alignment) {
  const uint32_t address = round_up(tops[lane], alignment);
  tops[lane] = address + bytes;
  if (tops[lane] > pitch) {
    const uint32_t wider = round_up(std::max(tops[lane], 2 * pitch), 128U);
    bytes_.resize(size_t{wider} * warp_size);
    undefined_.resize(bytes_.size());
    for (size_t other = warp_size - 1; other > 0; --other) {
      std::memmove(&bytes_[other * wider], &bytes_[other * pitch], pitch);
      std::memmove(&undefined_[other * wider], &undefined_[other * pitch], pitch);
    }
    pitch = wider;
    region.bytes = bytes_;
    region.undefined = undefined_.data();
  }
  const size_t offset = size_t{pitch} * lane + address;
  std::fill_n(bytes_.data() + offset, bytes, poison);
  std::fill_n(undefined_.data() + offset, bytes, 1);
  return address;
}

Warp::Warp(Cluster& cluster, Block& block, uint32_t index_in_block)
    : cluster(cluster),
      block(block),
      program(cluster.machine.program),
      index_in_block(index_in_block),
      index(block.rank * cluster.machine.warps_in_block + index_in_block),
      file_(program.image.size() * sizeof(uint32_t) / sizeof(CacheLine)) {
  registers = file_.data()->words;
  stacks.region = {
      .kind = Region::Kind::local, .name = "local memory", .address = window_base(Window::local)};
}

void Warp::start() {
  const uint64_t threads = cluster.machine.shape.block.count() - uint64_t{index_in_block} * warp_size;
  live = threads >= warp_size ? all_lanes : lane_bit[threads] - 1;
  paths.assign(1, {.lanes = live});
  std::memcpy(registers, program.image.data(), program.image.size() * sizeof(uint32_t));
  for (const Preset& preset : program.presets) apply(preset, *this);

  stacks.tops = {};
  if (const Routine& kernel = program.routines[0]; kernel.frame_bytes != 0) {
    for (const int lane : EachLane(live)) stacks.push(lane, kernel.frame_bytes, kernel.frame_alignment);
  }
  for (Clock* each : {&clock, &fenced, &observed}) each->clear();
  clock.raise(index, 1);
  lane_order = {};
  grid_wait = 0;
  published = observed_remotely = nullptr;
  copy_groups = bulk_groups = {};
  wgmma = {.uses = std::vector<WgmmaState::Use>(program.has_wgmma ? program.widths.size() : 0)};
  cycles = cluster_arrivals = cluster_waits = register_budget = 0;
  last_store = nullptr;
  last_bulk_read = {};
  tainted = false;
  fragment_loads.clear();
}

uint64_t Warp::get(Slot slot, int lane) const {
  const Width width = program.widths[slot];
  if (width == Width::predicate) return has_lane(predicate(slot), lane) ? 1 : 0;
  return width == Width::word ? words(slot)[lane] : wides(slot)[lane];
}

void Warp::set(Slot slot, int lane, uint64_t value) {
  switch (program.widths[slot]) {
    case Width::predicate: set_predicate(slot, value != 0 ? all_lanes : 0, lane_bit[lane]); break;
    case Width::word: words(slot)[lane] = static_cast<uint32_t>(value); break;
    case Width::wide: wides(slot)[lane] = value; break;
  }
}

void Warp::run() {
  for (Path& path : paths) {
    if (path.state == Path::State::resting) path.state = Path::State::ready;
  }
  int64_t fuel = ops_in_a_turn;
  while (fuel > 0 && (choose_path() || (run_gathered() && choose_path()))) {
    run_path(fuel);
    if (running.lanes != 0) paths.push_back(running);
  }
  if (fuel < ops_in_a_turn) cluster.activity.moved = true;
  if (fuel <= 0) cluster.activity.progressed = true;
  if (live == 0) cluster.retire(*this);
}

bool Warp::choose_path() {
  const auto precedes = [&](const Path& x, const Path& y) {
    return x.depth != y.depth ? x.depth > y.depth : program.ops[x.pc].rank < program.ops[y.pc].rank;
  };
  const Path* best = nullptr;
  for (const Path& path : paths) {
    if (path.state == Path::State::ready && (best == nullptr || precedes(path, *best))) best = &path;
  }
  if (best == nullptr) return false;
  running = {.pc = best->pc, .depth = best->depth};
  rank_limit_ = UINT32_MAX;
  std::erase_if(paths, [&](const Path& path) {
    if (path.state != Path::State::ready || path.depth != running.depth) return false;
    if (path.pc == running.pc) {
      running.lanes |= path.lanes;
      return true;
    }
    // Lanes in different functions can have equal ranks, and the running ones have to move.
    rank_limit_ =
        std::min(rank_limit_, std::max(program.ops[path.pc].rank, program.ops[running.pc].rank + 1));
    return false;
  });
  return true;
}

void Warp::run_path(int64_t& fuel) {
  const Op* const ops = program.ops.data();
  const LaneMask active = running.lanes;
  const uint32_t first = running.pc;
  int64_t left = fuel;
  uint64_t instructions = 0;
  for (const Op* op = ops + first; op->rank < rank_limit_ && left > 0; op = ops + running.pc, --left) {
    ++running.pc;
    instructions += op->begins_instruction ? 1 : 0;
    const LaneMask lanes = active & (predicate(op->guard) ^ op->guard_flip);
    if ((op->traits & (Op::collective | Op::watched)) == 0 && !tainted) [[likely]] {
      if (lanes != 0) op->run(*this, *op, lanes);
      continue;
    }
    if (tainted) check_guard(*this, *op);
    if (lanes == 0) continue;
    if (op->has(Op::collective) && (members_of(*op, lanes) & ~lanes) != 0) {
      gather(*op, lanes);
    } else {
      execute(*op, lanes);
    }
  }
  // Failing at the same op again is no move.
  if (left + 1 == fuel && running.pc == first && running.state == Path::State::resting) return;
  fuel = left;
  cycles += instructions;
  block.recent_steps += instructions;
  cluster.thread_instructions += instructions * std::popcount(active);
}

void Warp::execute(const Op& op, LaneMask lanes) {
  if (op.has(Op::watched)) check_wgmma_registers(*this, op);
  if (tainted && !op.has(Op::own_taint)) spread_taint(*this, op, lanes);
  if (op.has(Op::collective)) order_lanes(op, lanes);
  op.run(*this, op, lanes);
}

void Warp::order_lanes(const Op& op, LaneMask lanes) {
  if (op.has(Op::exchanges)) return lane_order.converge(clock.times[index]++);
  while (lanes != 0) {
    const LaneMask first = lane_bit[first_lane(lanes)];
    const LaneMask group = first | (lanes & members_of(op, first));
    if (group == live) return tick();
    lane_order.meet(group, now());
    lanes &= ~group;
  }
  ++clock.times[index];
}

void Warp::jump(LaneMask lanes, uint32_t pc, uint32_t depth) {
  if (lanes == running.lanes && depth == running.depth) {
    running.pc = pc;
    return;
  }
  running.lanes &= ~lanes;
  paths.push_back({.pc = pc, .lanes = lanes, .depth = depth});
  rank_limit_ = 0;
}

void Warp::exit(LaneMask lanes) {
  live &= ~lanes;
  running.lanes &= ~lanes;
  rank_limit_ = 0;
  for (const Path& path : paths) {
    if (path.state == Path::State::gathering) check_bypass(*this, program.ops[path.pc], path.lanes, lanes);
  }
}

void Warp::rest(const Op& op, Wait::Kind kind, uint64_t subject) {
  running.state = Path::State::resting;
  running.wait = {kind, program.index_of(op), subject};
  rank_limit_ = 0;
  if (kind == Wait::Kind::mbarrier || kind == Wait::Kind::memory) ++cluster.activity.vain_looks;
}

void Warp::block_at(const Op& op, Wait::Kind kind, uint64_t subject) {
  running.pc = program.index_of(op);
  rest(op, kind, subject);
}

LaneMask Warp::members_of(const Op& op, LaneMask lanes) const {
  if (op.members == Program::always) return live;
  const uint32_t* masks = words(op.members);
  LaneMask members = 0;
  for (int lane = 0; lane < warp_size; ++lane) members |= has_lane(lanes, lane) ? masks[lane] : 0;
  return members & live;
}

void Warp::gather(const Op& op, LaneMask lanes) {
  const uint32_t pc = program.index_of(op);
  running.lanes &= ~lanes;
  paths.push_back({pc, lanes, running.depth, Path::State::gathering, {Wait::Kind::lanes, pc}});
  rank_limit_ = 0;
  last_store = nullptr;
  run_gathered();
}

bool Warp::run_gathered() {
  for (const Path& candidate : paths) {
    if (candidate.state != Path::State::gathering) continue;
    const Op& op = program.ops[candidate.pc];
    LaneMask present = 0;
    Lanes<LaneMask> needed{};
    for (const Path& path : paths) {
      const Op& other = program.ops[path.pc];
      if (path.state != Path::State::gathering || !same_kind(op, other)) continue;
      present |= path.lanes;
      for (const int lane : EachLane(path.lanes)) needed[lane] = members_of(other, lane_bit[lane]);
    }
    const LaneMask complete = present & lanes_where([&](int lane) { return (needed[lane] & ~present) == 0; });
    if (complete == 0) continue;
    run_together(op, complete);
    return true;
  }
  return false;
}

/// Lanes may have met at different instructions of one kind, so their operands are first brought into common
/// slots.
void Warp::run_together(const Op& op, LaneMask lanes) {
  std::vector<Path> parts;
  for (Path& path : paths) {
    if (path.state != Path::State::gathering || (path.lanes & lanes) == 0) continue;
    parts.push_back({.pc = path.pc + 1, .lanes = path.lanes & lanes, .depth = path.depth});
    path.lanes &= ~lanes;
  }
  std::erase_if(paths, [](const Path& path) { return path.lanes == 0; });
  paths.insert(paths.end(), parts.begin(), parts.end());
  if (std::ranges::all_of(parts, [&](const Path& part) { return part.pc == parts[0].pc; })) {
    execute(program.ops[parts[0].pc - 1], lanes);
    return;
  }

  Op common = op;
  for (size_t place = 0; place < op.slots.size(); ++place) {
    common.slots[place] = program.staging[static_cast<int>(program.widths[op.slots[place]])].at(place);
  }
  const auto exchange = [&](size_t begin, size_t end, bool inward) {
    for (const Path& part : parts) {
      for (size_t place = begin; place < end; ++place) {
        const Slot own = program.ops[part.pc - 1].slots[place];
        const Slot from = inward ? own : common.slots[place];
        const Slot to = inward ? common.slots[place] : own;
        for (const int lane : EachLane(part.lanes)) set(to, lane, get(from, lane));
        if (tainted) set_taint(*this, to, taints[from], part.lanes);
      }
    }
  };
  exchange(op.result_count, op.slots.size(), true);
  if (op.members != Program::always) common.members = common.slots.back();
  common.traits &= ~Op::watched;
  common.original = &op;
  execute(common, lanes);
  exchange(0, op.result_count, false);
}

}  // namespace warploom::emulator

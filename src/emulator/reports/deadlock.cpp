#include <algorithm>

#include "emulator/reports/reports.hpp"
#include "support/fail.hpp"

namespace warploom::emulator {
namespace {

/// The warps of one block that wait at one op for one thing.
struct Waiters {
  Warp* first;
  Path path;
  uint32_t warps;
};

std::string plural(std::string_view noun, uint32_t members) {
  return fmt::format("{}{} {}", noun, std::has_single_bit(members) ? "" : "s", describe_set(members));
}

uint32_t live_warps(const Block& block) {
  uint32_t live = 0;
  for (const Warp* warp : block.warps) live |= warp->live != 0 ? 1U << warp->index_in_block : 0;
  return live;
}

std::string describe_barrier(const Block& block, uint64_t number) {
  const NamedBarrier& barrier = block.barriers[number];
  if (barrier.expected == 0) {
    return fmt::format("{} to reach barrier {}", plural("warp", live_warps(block) & ~barrier.arrived),
                       number);
  }
  return fmt::format("barrier {}, which has {} of its {} threads", number, barrier.arrivals * warp_size,
                     barrier.expected * warp_size);
}

std::string describe_mbarrier(const Block& block, uint64_t offset) {
  const Mbarrier& barrier = block.mbarriers.at(offset);
  std::string text =
      fmt::format("phase {} of the mbarrier at {}, which has {} of its {} arrivals", barrier.phase,
                  describe_place(block.shared, offset), barrier.expected - barrier.pending, barrier.expected);
  if (barrier.bytes > 0) text += fmt::format(" and lacks {} of the bytes expected", barrier.bytes);
  if (barrier.bytes < 0)
    text += fmt::format(" and has received {} bytes more than were expected", -barrier.bytes);
  if (barrier.bytes != 0 && barrier.last_expectation != nullptr) {
    text += fmt::format(" at line {}", barrier.last_expectation->position().line);
  }
  return text;
}

std::string describe_wait(const Waiters& waiters) {
  const Warp& warp = *waiters.first;
  const uint64_t subject = waiters.path.wait.subject;
  switch (waiters.path.wait.kind) {
    case Wait::Kind::lanes: return plural("lane", warp.live & ~waiters.path.lanes);
    case Wait::Kind::barrier: return describe_barrier(warp.block, subject);
    case Wait::Kind::cluster_barrier: return "the rest of the cluster";
    case Wait::Kind::warpgroup: return "the rest of the warpgroup";
    case Wait::Kind::registers: return "registers that no other warp gives up";
    case Wait::Kind::mbarrier: return describe_mbarrier(warp.block, subject);
    default: break;
  }
  const Region* region =
      in_window(subject, Window::shared) ? &warp.block.shared : warp.cluster.machine.memory.find(subject);
  return fmt::format("{} to change",
                     region == nullptr ? "memory" : describe_place(*region, subject - region->address));
}

std::vector<Waiters> waiters_of(Cluster& cluster) {
  std::vector<Waiters> all;
  for (Warp& warp : cluster.warps) {
    for (const Path& path : warp.paths) {
      if (path.wait.kind == Wait::Kind::nothing) continue;
      const auto same = std::ranges::find_if(all, [&](const Waiters& known) {
        return &known.first->block == &warp.block && known.path.wait.op == path.wait.op &&
               known.path.wait.subject == path.wait.subject;
      });
      (same == all.end() ? all.emplace_back(Waiters{&warp, path, 0}) : *same).warps |= 1U
                                                                                       << warp.index_in_block;
    }
  }
  // Those at a barrier only wait for the others, who are nearer to the cause.
  std::ranges::stable_sort(all, std::greater(), [](const Waiters& waiters) {
    return waiters.path.wait.kind == Wait::Kind::lanes ? Wait::Kind::registers : waiters.path.wait.kind;
  });
  return all;
}

Site site_of(const Waiters& waiters) {
  return site_of(*waiters.first, waiters.first->program.ops[waiters.path.wait.op],
                 first_lane(waiters.path.lanes));
}

}  // namespace

void report_deadlock(Cluster& cluster, uint64_t unstarted) {
  constexpr size_t most_listed = 8;
  const std::vector<Waiters> all = waiters_of(cluster);
  ensure(!all.empty(), "in a deadlock some thread waits");
  std::string message;
  for (size_t index = 0; index < std::min(all.size(), most_listed); ++index) {
    const Waiters& waiters = all[index];
    message += fmt::format(
        "{}{} of {} wait{} at line {} for {}", index == 0 ? "no thread can go on: " : "; ",
        plural("warp", waiters.warps), describe_block(cluster.machine, waiters.first->block.coordinates),
        std::has_single_bit(waiters.warps) ? "s" : "", site_of(waiters).line(), describe_wait(waiters));
  }
  if (all.size() > most_listed) message += fmt::format("; and so do {} more", all.size() - most_listed);
  if (unstarted != 0) {
    message += fmt::format("; {} blocks have not started, since no more fit on the {} at once",
                           unstarted * cluster.blocks.size(), cluster.machine.device.name);
  }
  const Op& op = cluster.machine.program.ops[all[0].path.wait.op];
  const bool diverged = all[0].path.wait.kind == Wait::Kind::lanes && op.has(Op::aligned);
  const Site other = site_of(all[std::min<size_t>(1, all.size() - 1)]);
  fault(site_of(all[0]), diverged ? "divergent-barrier" : "deadlock", message,
        all.size() > 1 ? &other : nullptr);
}

}  // namespace warploom::emulator

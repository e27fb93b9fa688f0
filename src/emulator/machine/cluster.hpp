#pragma once

#include <array>
#include <deque>
#include <map>
#include <memory_resource>
#include <set>
#include <unordered_map>

#include "emulator/machine/machine.hpp"
#include "emulator/machine/warp.hpp"

namespace warploom::emulator {

/// One of a block's sixteen barriers.
struct NamedBarrier {
  uint32_t arrived = 0;   ///< A bit for each warp of the block.
  uint32_t arrivals = 0;  ///< In warps. One that does not wait can arrive twice.
  uint32_t expected = 0;  ///< In warps; 0 for all that have not exited.
  uint32_t waiting = 0;   ///< A bit for each warp.
  uint32_t votes = 0;
  uint32_t voters = 0;
  uint32_t first_warp = 0;
  const Op* op = nullptr;  ///< At which that arrived.
  Clock clock;
};

struct Mbarrier {
  bool valid = false;
  int64_t expected = 0;
  int64_t pending = 0;
  int64_t bytes = 0;  ///< Expected and not yet brought.
  uint32_t phase = 0;

  Actor actor = 0;
  Time time = 1;  ///< Of what completes in the current phase. It goes on across initialisations.
  Clock gathering;
  Clock released;

  Stamp initialisation{};
  bool fenced = false;  ///< Whether the async proxy has been shown the initialisation.
  const Op* last_expectation = nullptr;
};

/// Where the four warps of a warpgroup meet.
struct Rendezvous {
  uint32_t arrived = 0;
  const Op* op = nullptr;
};

struct Block {
  /// An access from another block, which this one has to outlive.
  struct Visit {
    Stamp stamp{};
    uint32_t cluster_arrivals = 0;
  };

  uint32_t rank = 0;
  Dim3 coordinates;
  std::vector<Warp*> warps;
  uint32_t live_warps = 0;
  uint64_t steps = 0;
  uint64_t recent_steps = 0;  ///< Not yet in `steps`, since waiting does not count.

  Region shared;
  std::vector<std::byte> shared_bytes;
  std::vector<uint8_t> shared_undefined;
  std::array<NamedBarrier, 16> barriers;
  std::unordered_map<uint64_t, Mbarrier> mbarriers;  ///< By offset.
  std::array<Rendezvous, 8> warpgroups;
  std::vector<Visit> visits;  ///< The latest of each actor.
};

struct BankCount {
  uint64_t requests = 0;
  uint64_t conflicts = 0;
};

/// What the clusters on one host thread share.
struct Worker {
  std::pmr::monotonic_buffer_resource arena;  ///< For the shadow of global memory.
  std::vector<BankCount> banks;               ///< Of each op.
  /// Findings that were made already, as their ops and code, so that a fault in a loop is worded once.
  std::set<std::tuple<uint32_t, uint32_t, std::string_view>> reported;
};

/// Blocks that run together. One Cluster serves many of the grid's in turn.
struct Cluster {
  /// What happened while each warp had one turn.
  struct Activity {
    bool moved = false;
    bool progressed = false;  ///< Something changed that a waiting thread could be waiting for.
    uint32_t vain_looks = 0;
    bool looked_outside = false;  ///< One of those was at global memory.
  };

  Cluster(Machine& machine, Worker& worker);

  void start(uint32_t index_in_grid);
  /// Runs until it has finished, and then returns true, or until it waits for another cluster.
  bool advance();
  /// For a warp whose threads have all exited.
  void retire(Warp& warp);

  /// The host memory that one takes, apart from its stacks.
  static uint64_t footprint(const Machine& machine);

  Machine& machine;
  Worker& worker;
  const Actors actors;
  uint32_t index = 0;
  std::deque<Block> blocks;
  std::deque<Warp> warps;
  uint32_t live_warps = 0;

  Activity activity;
  /// How long it has looked at memory in vain, in looks and turns.
  uint64_t idleness = 0;
  uint64_t thread_instructions = 0;

  uint32_t barrier_generation = 0;
  Clock barrier_gathering;
  Clock barrier_released;
  uint32_t mbarrier_count = 0;
  std::unordered_map<uint64_t, Clock> released_at;  ///< By address, for scopes up to the cluster.

  /// The first access of each op that no griddepcontrol.wait is ordered before.
  struct EarlyAccess {
    uint32_t warp;
    int lane;
    bool writes;
  };
  std::map<uint32_t, EarlyAccess> early_accesses;

  Witness witness;
  std::pmr::monotonic_buffer_resource arena;  ///< For the shadow of shared memory.

 private:
  void count_steps(bool idle);

  bool waits_outside_ = false;
};

/// After this much idleness, what has not come never will.
inline constexpr uint64_t patience = 1'000'000;

}  // namespace warploom::emulator

#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>
#include <unordered_map>
#include <vector>

#include "emulator/machine/memory.hpp"
#include "emulator/ordering/clock.hpp"
#include "emulator/ordering/lane_order.hpp"
#include "emulator/program.hpp"

namespace warploom::emulator {

struct Block;
struct Cluster;

/// What some lanes wait for, to tell in case it never comes.
struct Wait {
  enum class Kind : uint8_t {
    nothing,
    lanes,
    barrier,
    cluster_barrier,
    warpgroup,
    registers,
    mbarrier,
    memory
  };

  Kind kind = Kind::nothing;
  uint32_t op = 0;
  uint64_t subject = 0;  ///< A barrier's number, or an address.
};

/// Lanes that are at the same place.
struct Path {
  enum class State : uint8_t {
    ready,
    resting,    ///< Until the other warps have had a turn.
    gathering,  ///< At a collective op, until its other members come.
  };

  uint32_t pc = 0;
  LaneMask lanes = 0;
  uint32_t depth = 0;  ///< Of calls.
  State state = State::ready;
  Wait wait;
};

/// The groups that each lane has committed, of one kind of asynchronous copy.
class CommitGroups {
 public:
  /// The time of what is issued now.
  Time open() const { return committed_ + 1; }
  /// Closes the open time without making a group of it.
  Time cut() { return ++committed_; }
  void commit(LaneMask lanes);
  /// The time of the newest group of these lanes that is not among their `pending` newest, or 0.
  Time all_but(uint32_t pending, LaneMask lanes) const;

 private:
  Time committed_ = 0;
  std::vector<std::pair<Time, LaneMask>> groups_;
};

/// The lanes of a slot whose values come from memory that nothing wrote, and the load that brought them.
struct Taint {
  LaneMask lanes = 0;
  uint32_t op = 0;
  Region::Kind space = Region::Kind::global;
};

/// How a warp's wgmmas stand to its registers.
struct WgmmaState {
  struct Use {
    Time group = 0;  ///< That last used the register.
    uint32_t wgmma = 0;
    bool as_source = false;
    bool copied = false;  ///< It is a copy of such a register.
    uint32_t fences_when_written = 0;
    uint32_t writer = 0;
  };
  std::vector<Use> uses;  ///< Of each slot.
  Time committed = 0;
  Time completed = 0;
  uint32_t fences = 0;
  bool fenced_since_commit = false;
};

/// The stacks of a warp's threads, one after the other in one region.
struct Stacks {
  static constexpr uint32_t most_bytes = 512 * 1024;

  struct Call {
    uint32_t op = 0;
    uint32_t routine = 0;
    uint32_t top_before = 0;
    bool saved_registers = false;
  };

  Region region;
  uint32_t pitch = 0;
  Lanes<uint32_t> tops{};
  Lanes<std::vector<Call>> calls;
  Lanes<std::vector<uint64_t>> saved;

  /// Puts undefined bytes on a lane's stack, and returns their address.
  uint32_t push(int lane, uint32_t bytes, uint32_t alignment);

 private:
  std::vector<std::byte> bytes_;
  std::vector<uint8_t> undefined_;
};

/// How a lane's value of some type is kept.
template <typename Value>
using Stored = std::conditional_t<std::is_floating_point_v<Value>, Value,
                                  std::conditional_t<sizeof(Value) == 8, uint64_t, uint32_t>>;

/// Up to 32 threads, and the interpreter that runs them.
struct Warp {
  Warp(Cluster& cluster, Block& block, uint32_t index_in_block);

  /// Makes it the same warp of the block that its Block now stands for.
  void start();
  /// Runs until all lanes wait or have exited, or it is another warp's turn.
  void run();

  // Registers.
  template <typename Value>
  [[gnu::always_inline]] Lanes<Value> read(Slot slot) const {
    Lanes<Value> values;
    std::memcpy(&values, words(slot), sizeof values);
    return values;
  }
  template <typename Value>
  [[gnu::always_inline]] void write(Slot slot, const Lanes<Value>& values, LaneMask lanes) {
    using Bits [[gnu::may_alias]] = std::conditional_t<sizeof(Value) == 8, uint64_t, uint32_t>;
    auto* target = reinterpret_cast<Bits*>(words(slot));
    if (lanes == all_lanes) {
      for (int lane = 0; lane < warp_size; ++lane) target[lane] = std::bit_cast<Bits>(values[lane]);
      return;
    }
    for (int lane = 0; lane < warp_size; ++lane) {
      const Bits chosen = -static_cast<Bits>(has_lane(lanes, lane));
      target[lane] ^= (target[lane] ^ std::bit_cast<Bits>(values[lane])) & chosen;
    }
  }
  uint32_t* words(Slot slot) const { return registers + size_t{slot} * slot_words; }
  uint64_t* wides(Slot slot) const { return reinterpret_cast<uint64_t*>(words(slot)); }
  LaneMask predicate(Slot slot) const { return *words(slot); }
  void set_predicate(Slot slot, LaneMask values, LaneMask lanes) {
    *words(slot) = (predicate(slot) & ~lanes) | (values & lanes);
  }
  /// One lane of a slot of any width.
  uint64_t get(Slot slot, int lane) const;
  void set(Slot slot, int lane, uint64_t value);

  // Control, for handlers.
  /// Sends some of the running lanes elsewhere.
  void jump(LaneMask lanes, uint32_t pc, uint32_t depth);
  void exit(LaneMask lanes);
  /// The running lanes looked for something in vain, and let others run.
  void rest(const Op& op, Wait::Kind kind, uint64_t subject);
  /// The running lanes try the op again later.
  void block_at(const Op& op, Wait::Kind kind, uint64_t subject = 0);

  // Ordering.
  Time now() const { return clock.times[index]; }
  /// Separates what follows from what a release or a meeting of lanes has just covered.
  void tick() { lane_order.settle(clock.times[index]++); }

  Cluster& cluster;
  Block& block;
  const Program& program;
  const uint32_t index_in_block;
  const uint32_t index;  ///< In the cluster, which is also its actor in Stream::threads.
  uint32_t* registers = nullptr;

  LaneMask live = 0;
  Path running;
  std::vector<Path> paths;  ///< The others.
  uint64_t cycles = 0;
  /// The latest store to memory that others can see, since lanes last began to gather at a barrier.
  const Op* last_store = nullptr;
  Stamp last_bulk_read{};  ///< Of its latest bulk copy out of shared memory.
  Stacks stacks;

  Clock clock;
  LaneOrder lane_order;
  Time grid_wait = 0;                ///< When it first executed griddepcontrol.wait.
  Clock fenced;                      ///< What its latest fence released, for a relaxed write to pass on.
  Clock observed;                    ///< What its relaxed reads saw, for a fence to acquire.
  SharedReleases published;          ///< `fenced`, for other clusters.
  SharedReleases observed_remotely;  ///< `observed`, from other clusters.
  CommitGroups copy_groups;
  CommitGroups bulk_groups;
  WgmmaState wgmma;
  std::unordered_map<Slot, const Op*>
      fragment_loads;     ///< The wmma.load of each fragment, by its first register.
  bool awaiting = false;  ///< It has arrived where others have yet to.
  uint32_t barrier_result = 0;
  uint32_t cluster_arrivals = 0;
  uint32_t cluster_waits = 0;
  uint32_t register_budget = 0;  ///< As `setmaxnreg` set it.

  bool tainted = false;  ///< Whether `taints` is in use.
  std::vector<Taint> taints;

 private:
  bool choose_path();
  void run_path(int64_t& fuel);
  void execute(const Op& op, LaneMask lanes);
  void order_lanes(const Op& op, LaneMask lanes);
  void gather(const Op& op, LaneMask lanes);
  bool run_gathered();
  void run_together(const Op& op, LaneMask lanes);
  LaneMask members_of(const Op& op, LaneMask lanes) const;

  struct alignas(64) CacheLine {
    uint32_t words[16];
  };
  std::vector<CacheLine> file_;
  /// The running path stops before an op of this rank or more, to let another catch up.
  uint32_t rank_limit_ = 0;
};

}  // namespace warploom::emulator

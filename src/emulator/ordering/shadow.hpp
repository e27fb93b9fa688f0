#pragma once

#include <array>
#include <cstdint>
#include <memory_resource>
#include <vector>

#include "emulator/lanes.hpp"
#include "emulator/ordering/clock.hpp"
#include "emulator/ordering/lane_order.hpp"
#include "emulator/zeroed.hpp"

namespace warploom::emulator {

/// Who made an access, when, and of what kind. One stamp serves a run of neighbouring lanes.
struct Stamp {
  enum Flag : uint8_t {
    writes = 1 << 0,
    strong = 1 << 1,        ///< Atomic, volatile or relaxed.
    narrow_scope = 1 << 2,  ///< Strong within its cluster only.
    async_proxy = 1 << 3,
    many_lanes = 1 << 4,  ///< Other lanes of the warp wrote the same value.
    many_warps = 1 << 5,  ///< Other warps did.
    compares = 1 << 6,    ///< A compare-and-swap.
    broadcast = 1 << 7,   ///< The next lane made the same access.
  };
  static constexpr uint32_t most_ops = 1 << 23;
  static constexpr uint32_t most_actors = 1 << 16;
  static constexpr uint8_t one_lane = 7;

  Time time;  ///< 0 if there was no access.
  uint32_t cluster;
  uint32_t op : 23;
  uint32_t warp : 9;  ///< In its cluster.
  uint16_t actor;
  uint8_t lane : 5;
  uint8_t lane_shift : 3;  ///< A lane's share of the run is 2^lane_shift bytes; or `one_lane`.
  uint8_t flags;

  bool operator==(const Stamp&) const = default;
  bool has(Flag flag) const { return (flags & flag) != 0; }
  int lane_at(uint64_t place) const {
    return lane_shift == one_lane ? lane : static_cast<int>(((place >> lane_shift) + lane) % warp_size);
  }
};
static_assert(sizeof(Stamp) == 16);

/// Two accesses to one byte that break, or bend, the ordering rules.
struct Hazard {
  enum class Kind : uint8_t {
    race,
    same_value,  ///< A race between writes that agree.
    guess,       ///< One between a compare-and-swap and a plain read, such as its loop begins with.
    unacquired,  ///< One with a release that a counter has shown, and nothing has acquired.
    lockstep,    ///< One between lanes that is harmless while their warp stays converged.
    unfenced,    ///< The async proxy reads a generic write, with no fence between.
    fenced_late,
    unfenced_copy,
  };

  Kind kind;
  Stamp earlier;
  Stamp later;
  uint64_t place;
};

/// The side of the one who accesses: what it knows, and where its hazards go.
struct Witness {
  Stamp stamp{};
  const Clock* clock = nullptr;
  const LaneOrder* lanes = nullptr;
  LaneMask unchanged = 0;    ///< Of a write: the lanes that stored what was there already.
  bool holds_lines = false;  ///< Whether a Shadow::Hold has locked the lines of the access.
  std::vector<Hazard> hazards;
  std::pmr::memory_resource* arena = nullptr;  ///< For the finer records of a line.

  Actors actors;
  ReleaseLog* log = nullptr;
  /// The log's last answer, since neighbouring bytes mostly ask the same.
  struct {
    uint32_t cluster = 0;
    uint64_t ticket = 0;
    std::vector<Time> times;
  } covered;
};

/// The latest accesses to each byte of a stretch of memory: the last plain write, and two of the accesses
/// since that need not exclude each other.
///
/// A line of 128 bytes has one record until an access covers only part of it, so coalesced and bulk accesses
/// cost one step a line.
class Shadow {
 public:
  enum class Users : uint8_t {
    cluster,  ///< Its few warps each also keep, for each line, the last access that lost its place in a
              ///< record.
    one_thread,
    many_threads,
  };

  Shadow(uint64_t bytes, Users users);

  /// Checks the witness's access to `bytes` from `place` against the earlier ones, and records it.
  void access(uint64_t place, uint64_t bytes, Witness& witness);

  /// Keeps other host threads from some lines, so that writes are recorded in the order in which they change
  /// memory. Otherwise the first of two writes of one value could seem to change what the second stored.
  class Hold {
   public:
    Hold() = default;
    /// Holds `bytes` from each of the first `count` places.
    Hold(Shadow& shadow, Witness& witness, const Lanes<uint64_t>& places, int count, uint64_t bytes);
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold();

   private:
    /// In rising order, so that no two holds wait for each other.
    void each_line(void (*visit)(uint8_t& busy));

    Shadow* shadow_ = nullptr;
    Witness* witness_ = nullptr;
    Lanes<uint64_t> places_{};
    int count_ = 0;
    uint64_t bytes_ = 0;
  };
  bool contended() const { return contended_; }

  /// For memory that passes to a new owner.
  void forget(uint64_t place, uint64_t bytes, std::pmr::memory_resource& arena);
  void clear();

  struct Record {
    Stamp write;
    std::array<Stamp, 2> others;
  };

 private:
  struct Line {
    Record whole;
    Record* parts;
    uint32_t displaced_warps;  ///< Which of its entries in `displaced_` hold something.
    uint8_t splits;            ///< There are 2^splits parts, if it is not 0.
    uint8_t capacity;          ///< The most splits that `parts` has room for.
    uint8_t busy;
  };

  /// An access to the bytes of one line from `begin` to `end`.
  struct Displaced {
    Stamp stamp;
    uint32_t begin;
    uint32_t end;
  };

  void keep_displaced(const Stamp& stamp, uint64_t place, uint64_t bytes);
  void overwrite_displaced(uint64_t place, uint64_t bytes, Witness& witness);

  /// Calls `visit` with each record of a range, its place and its size. If that returns true for all of a
  /// line, they are equal.
  template <typename Visitor>
  void each_record(uint64_t place, uint64_t bytes, std::pmr::memory_resource& arena, bool held,
                   Visitor visit);
  static void refine(Line& line, int splits, std::pmr::memory_resource& arena);

  uint64_t line_count_;
  bool contended_;
  ZeroedArray<Line> lines_;
  ZeroedArray<Displaced> displaced_;  ///< By line, then by warp; or null.
};

}  // namespace warploom::emulator

#include "emulator/ordering/shadow.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <optional>
#include <thread>

namespace warploom::emulator {
namespace {

constexpr int line_shift = 7;
constexpr uint64_t line_bytes = 1 << line_shift;
constexpr uint32_t warps_told_apart = 32;

/// One access meeting the record of `bytes` bytes from `place`.
class Visit {
 public:
  Visit(Witness& witness, uint64_t place, uint64_t bytes)
      : witness_(witness), stamp_(witness.stamp), place_(place), last_(place + bytes - 1) {}

  /// Returns whether the record now holds this access alone.
  bool write_exclusively(Shadow::Record& record) {
    if (!ordered(record.write)) {
      if (stores_the_same()) {
        report(Hazard::Kind::same_value, record.write);
        record.write.flags |= same_actor(record.write) ? Stamp::many_lanes : Stamp::many_warps;
        return false;
      }
      report(Hazard::Kind::race, record.write);
    }
    for (const Stamp& other : record.others) overwrite(other);
    record = {stamp_, {}};
    return true;
  }

  void overwrite(const Stamp& earlier) {
    if (!ordered(earlier)) report(Hazard::Kind::race, earlier);
  }

  /// Returns where in the record this access belongs.
  Stamp& share(Shadow::Record& record) {
    if (!record.write.has(Stamp::many_warps)) check(record.write);
    for (const Stamp& other : record.others) {
      if (((other.flags | stamp_.flags) & Stamp::writes) != 0 && !both_strong(other)) check(other);
    }
    return record.others[supersedes(record.others[0]) && !same_actor(record.others[1]) ? 0 : 1];
  }

  /// Whether whatever would race with `earlier` also races with this access.
  bool supersedes(const Stamp& earlier) {
    if (earlier.has(Stamp::writes) && !stamp_.has(Stamp::writes)) return false;
    return same_actor(earlier) || ordered(earlier);
  }

 private:
  void check(const Stamp& earlier) {
    if (!ordered(earlier)) {
      const bool guess = ((earlier.flags | stamp_.flags) & Stamp::compares) != 0 &&
                         (earlier.flags & stamp_.flags & Stamp::writes) == 0;
      report(guess ? Hazard::Kind::guess : Hazard::Kind::race, earlier);
    } else if (stamp_.has(Stamp::async_proxy) && earlier.has(Stamp::writes) &&
               !earlier.has(Stamp::async_proxy)) {
      check_proxy_fence(earlier);
    }
  }

  bool same_actor(const Stamp& other) const {
    return other.actor == stamp_.actor && other.cluster == stamp_.cluster && other.time != 0;
  }

  bool both_strong(const Stamp& other) const {
    return (other.flags & stamp_.flags & Stamp::strong) != 0 &&
           (other.cluster == stamp_.cluster || ((other.flags | stamp_.flags) & Stamp::narrow_scope) == 0);
  }

  bool ordered(const Stamp& earlier) {
    if (earlier.time == 0) return true;
    if (earlier.cluster != stamp_.cluster || earlier.time > (*witness_.clock)[earlier.actor]) {
      return witness_.clock->releases && released(earlier, *witness_.clock->releases);
    }
    return !needs_lane_order(earlier) || (same_lanes(earlier) && !either_broadcasts(earlier)) ||
           !unordered_lanes(earlier);
  }

  /// Whether an access that this warp knows of is its own, and may be known to only some of its lanes.
  bool needs_lane_order(const Stamp& earlier) const {
    if (earlier.warp != stamp_.warp || stamp_.actor != stamp_.warp || earlier.has(Stamp::many_lanes))
      return false;
    if (earlier.actor == stamp_.actor) return !witness_.lanes->settled(earlier.time);
    return witness_.lanes->copy_is_private(earlier.time) &&
           earlier.actor == witness_.actors.of(Stream::copies, stamp_.warp);
  }

  bool same_lanes(const Stamp& earlier) const {
    return earlier.lane_at(place_) == stamp_.lane_at(place_) &&
           earlier.lane_at(last_) == stamp_.lane_at(last_);
  }

  bool either_broadcasts(const Stamp& earlier) const {
    return ((earlier.flags | stamp_.flags) & Stamp::broadcast) != 0;
  }

  /// Finds a byte whose two lanes have not synchronised, and returns their race.
  [[gnu::noinline]] std::optional<Hazard> unordered_lanes(const Stamp& earlier) const {
    const LaneOrder& lanes = *witness_.lanes;
    const bool copied = earlier.actor != stamp_.actor;
    const uint64_t step = uint64_t{1} << std::min<int>(earlier.lane_shift, stamp_.lane_shift);
    for (uint64_t place = place_; place <= last_; place += step) {
      Hazard race{Hazard::Kind::race, earlier, stamp_, place};
      const bool one_lane = earlier.lane_at(place) == stamp_.lane_at(place);
      if (one_lane) {
        if (!either_broadcasts(earlier)) continue;
        ++(earlier.has(Stamp::broadcast) ? race.earlier : race.later).lane;
      }
      if (!copied && lanes.knows(race.later.lane_at(place), race.earlier.lane_at(place), earlier.time))
        continue;
      // A converged warp reads for all its lanes at once, and waits for all their copies.
      if (copied || lanes.converged_since(earlier.time) || (one_lane && !earlier.has(Stamp::writes)))
        race.kind = Hazard::Kind::lockstep;
      return race;
    }
    return std::nullopt;
  }

  [[gnu::noinline]] bool released(const Stamp& earlier, const Releases& releases) {
    const uint64_t ticket = releases.ticket_of(earlier.cluster);
    if (ticket == 0) return false;
    auto& covered = witness_.covered;
    if (covered.cluster != earlier.cluster || covered.ticket != ticket) {
      covered = {earlier.cluster, ticket, witness_.log->covered(earlier.cluster, ticket)};
    }
    return earlier.actor < covered.times.size() && earlier.time <= covered.times[earlier.actor];
  }

  [[gnu::noinline]] void check_proxy_fence(const Stamp& write) {
    const Clock& clock = *witness_.clock;
    // What is known through flags alone says nothing of fences.
    if (write.cluster != stamp_.cluster || write.time > clock[write.actor]) return;
    const auto fenced = [&](Stream stream) {
      return clock[witness_.actors.of(stream, write.warp)] >= write.time;
    };
    if (write.actor != witness_.actors.of(Stream::threads, write.warp)) {
      if (!fenced(Stream::fenced_copies)) report(Hazard::Kind::unfenced_copy, write);
    } else if (!fenced(Stream::fenced)) {
      report(fenced(Stream::fenced_late) ? Hazard::Kind::fenced_late : Hazard::Kind::unfenced, write);
    }
  }

  bool stores_the_same() const {
    for (int lane = stamp_.lane_at(place_); lane <= stamp_.lane_at(last_); ++lane) {
      if (!has_lane(witness_.unchanged, lane)) return false;
    }
    return true;
  }

  [[gnu::noinline]] void report(Hazard::Kind kind, const Stamp& earlier) {
    const Clock& clock = *witness_.clock;
    Hazard hazard{kind, earlier, stamp_, place_};
    if (earlier.cluster != stamp_.cluster) {
      if (kind == Hazard::Kind::race && clock.counted && released(earlier, *clock.counted))
        hazard.kind = Hazard::Kind::unacquired;
    } else if (earlier.time <= clock[earlier.actor] && needs_lane_order(earlier)) {
      hazard = unordered_lanes(earlier).value_or(hazard);
      if (kind != Hazard::Kind::race) hazard.kind = kind;
    }
    for (const Hazard& known : witness_.hazards) {
      if (known.kind == hazard.kind && known.earlier.op == earlier.op) return;
    }
    witness_.hazards.push_back(hazard);
  }

  Witness& witness_;
  const Stamp& stamp_;
  uint64_t place_;
  uint64_t last_;
};

void lock(uint8_t& busy) {
  while (std::atomic_ref(busy).exchange(1, std::memory_order_acquire) != 0) std::this_thread::yield();
}

void unlock(uint8_t& busy) { std::atomic_ref(busy).store(0, std::memory_order_release); }

class LineLock {
 public:
  LineLock(uint8_t& busy, bool needed) : busy_(busy), needed_(needed) {
    if (needed_) lock(busy_);
  }
  LineLock(const LineLock&) = delete;
  LineLock& operator=(const LineLock&) = delete;
  ~LineLock() {
    if (needed_) unlock(busy_);
  }

 private:
  uint8_t& busy_;
  bool needed_;
};

}  // namespace

Shadow::Shadow(uint64_t bytes, Users users)
    : line_count_(bytes / line_bytes + 1),
      contended_(users == Users::many_threads),
      lines_(zeroed_array<Line>(line_count_)) {
  if (users == Users::cluster) displaced_ = zeroed_array<Displaced>(line_count_ * warps_told_apart);
}

Shadow::Hold::Hold(Shadow& shadow, Witness& witness, const Lanes<uint64_t>& places, int count, uint64_t bytes)
    : shadow_(&shadow), witness_(&witness), places_(places), count_(count), bytes_(bytes) {
  std::sort(places_.begin(), places_.begin() + count);
  each_line(lock);
  witness.holds_lines = true;
}

Shadow::Hold::~Hold() {
  if (shadow_ == nullptr) return;
  each_line(unlock);
  witness_->holds_lines = false;
}

void Shadow::Hold::each_line(void (*visit)(uint8_t& busy)) {
  uint64_t line = 0;
  for (int index = 0; index < count_; ++index) {
    const uint64_t place = places_[index];
    for (line = std::max(line, place >> line_shift); line << line_shift < place + bytes_; ++line)
      visit(shadow_->lines_[line].busy);
  }
}

void Shadow::clear() { std::memset(lines_.get(), 0, line_count_ * sizeof(Line)); }

void Shadow::refine(Line& line, int splits, std::pmr::memory_resource& arena) {
  const Record* coarse = line.splits == 0 ? &line.whole : line.parts;
  if (splits > line.capacity) {
    line.parts = static_cast<Record*>(arena.allocate(sizeof(Record) << splits, alignof(Record)));
    line.capacity = splits;
  }
  for (int part = (1 << splits) - 1; part >= 0; --part)
    line.parts[part] = coarse[part >> (splits - line.splits)];
  line.splits = splits;
}

template <typename Visitor>
void Shadow::each_record(uint64_t place, uint64_t bytes, std::pmr::memory_resource& arena, bool held,
                         Visitor visit) {
  for (const uint64_t end = place + bytes; place < end;) {
    const uint64_t stop = std::min(end, (place | (line_bytes - 1)) + 1);
    Line& line = lines_[place >> line_shift];
    const LineLock lock(line.busy, contended_ && !held);
    const int splits = line_shift - std::countr_zero(place | stop | line_bytes);
    if (splits > line.splits) refine(line, splits, arena);
    const int part_shift = line_shift - line.splits;
    Record* record = line.splits == 0 ? &line.whole : line.parts + ((place % line_bytes) >> part_shift);
    bool uniform = splits == 0 && line.splits != 0;
    for (; place < stop; place += uint64_t{1} << part_shift)
      uniform &= visit(*record++, place, uint64_t{1} << part_shift);
    if (uniform) {
      line.whole = line.parts[0];
      line.splits = 0;
    }
  }
}

void Shadow::keep_displaced(const Stamp& stamp, uint64_t place, uint64_t bytes) {
  const uint64_t line = place >> line_shift;
  const uint32_t warp = stamp.warp % warps_told_apart;
  const auto begin = static_cast<uint32_t>(place);
  Displaced& kept = displaced_[line * warps_told_apart + warp];
  uint32_t& warps = lines_[line].displaced_warps;
  const bool continues = has_lane(warps, static_cast<int>(warp)) && kept.end == begin && kept.stamp == stamp;
  kept = {stamp, continues ? kept.begin : begin, static_cast<uint32_t>(place + bytes)};
  warps |= 1U << warp;
}

void Shadow::overwrite_displaced(uint64_t place, uint64_t bytes, Witness& witness) {
  for (uint64_t line = place >> line_shift; line << line_shift < place + bytes; ++line) {
    uint32_t& warps = lines_[line].displaced_warps;
    for (const int warp : EachLane(warps)) {
      const Displaced& kept = displaced_[line * warps_told_apart + warp];
      const uint64_t begin = std::max<uint64_t>(kept.begin, place);
      const uint64_t end = std::min<uint64_t>(kept.end, place + bytes);
      if (begin >= end) continue;
      Visit(witness, begin, end - begin).overwrite(kept.stamp);
      warps &= ~(1U << warp);
    }
  }
}

void Shadow::access(uint64_t place, uint64_t bytes, Witness& witness) {
  if (witness.stamp.has(Stamp::writes) && !witness.stamp.has(Stamp::strong)) {
    bool replaced_all = true;
    each_record(place, bytes, *witness.arena, witness.holds_lines,
                [&](Record& record, uint64_t first, uint64_t size) {
                  const bool replaced = Visit(witness, first, size).write_exclusively(record);
                  replaced_all &= replaced;
                  return replaced;
                });
    if (displaced_ && replaced_all) overwrite_displaced(place, bytes, witness);
    return;
  }
  each_record(place, bytes, *witness.arena, witness.holds_lines,
              [&](Record& record, uint64_t first, uint64_t size) {
                Visit visit(witness, first, size);
                Stamp& held = visit.share(record);
                if (displaced_ && &held == &record.others[1] && !visit.supersedes(held))
                  keep_displaced(held, first, size);
                held = witness.stamp;
                return false;
              });
}

void Shadow::forget(uint64_t place, uint64_t bytes, std::pmr::memory_resource& arena) {
  each_record(place, bytes, arena, false, [](Record& record, uint64_t /*first*/, uint64_t /*size*/) {
    record = {};
    return true;
  });
}

}  // namespace warploom::emulator

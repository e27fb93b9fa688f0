#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

// Happens-before, as vector clocks. Every access has an actor and that actor's time, and it is ordered before
// a warp's next one if the warp's clock has reached that time for that actor.
//
// Asynchronous work has actors of its own, whose time a warp learns only by waiting. So a copy can move its
// data at once, and a missing wait still shows, as an access that is not ordered.

namespace warploom::emulator {

using Time = uint32_t;  ///< 0 is before everything.
using Actor = uint32_t;

/// Each warp of a cluster is an actor in each stream. The actors after those are mbarriers, which count
/// phases.
enum class Stream : uint8_t {
  threads,        ///< Its loads, stores and atomics. Time advances whenever it synchronises.
  copies,         ///< Its cp.async groups.
  bulk_reads,     ///< The sources of its bulk groups.
  bulk_writes,    ///< Their destinations.
  wgmmas,         ///< The wgmma groups of the warpgroup that it leads.
  fenced,         ///< The time of `threads` up to which it has fenced its writes for the async proxy.
  fenced_late,    ///< The same, where another warp executed the fence after a barrier.
  fenced_copies,  ///< The same for `copies`.
  mbarriers,
};

/// Numbers the actors of a cluster.
struct Actors {
  uint32_t warps = 0;

  Actor of(Stream stream, uint32_t warp) const { return static_cast<uint32_t>(stream) * warps + warp; }
  Stream stream(Actor actor) const {
    return actor >= of(Stream::mbarriers, 0) ? Stream::mbarriers : static_cast<Stream>(actor / warps);
  }
};

/// The releases by whole clusters that are known to have happened. Each release has a ticket, in the order of
/// the run. The newest are kept exactly; knowing an older one counts as knowing all before it, which keeps
/// the cost of a chain of flags linear in the grid and can hide a race but not invent one.
struct Releases {
  static constexpr size_t kept_exactly = 32;

  struct Latest {
    uint32_t cluster;
    uint64_t ticket;
  };
  std::vector<Latest> latest;  ///< By cluster.
  uint64_t horizon = 0;

  uint64_t ticket_of(uint32_t cluster) const;
};
using SharedReleases = std::shared_ptr<const Releases>;

SharedReleases joined(const SharedReleases& x, const SharedReleases& y);

struct Clock {
  std::vector<Time> times;  ///< Of this cluster's actors.
  SharedReleases releases;
  SharedReleases counted;  ///< Seen in a counter, by an atomic that did not acquire them.

  Time operator[](Actor actor) const { return actor < times.size() ? times[actor] : 0; }
  void raise(Actor actor, Time time);
  void join(const Clock& other);
  void clear() {
    times.clear();
    releases = counted = nullptr;
  }
};

/// What each release at the scope of the whole GPU covered. Safe from many threads.
class ReleaseLog {
 public:
  /// Notes a release, and returns all that acquiring it makes known.
  SharedReleases publish(uint32_t cluster, const Clock& clock);

  /// The times of a cluster's actors that its releases up to `ticket` covered.
  std::vector<Time> covered(uint32_t cluster, uint64_t ticket);

 private:
  struct Entry {
    uint64_t ticket;
    Clock clock;  ///< Includes the entries before it.
  };

  std::mutex mutex_;
  uint64_t tickets_ = 0;
  std::unordered_map<uint32_t, std::vector<Entry>> entries_;
};

}  // namespace warploom::emulator

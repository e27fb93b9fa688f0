#include "emulator/ordering/clock.hpp"

#include <algorithm>

namespace warploom::emulator {
namespace {

bool includes(const Releases& x, const Releases& y) {
  return x.horizon >= y.horizon && std::ranges::all_of(y.latest, [&](const Releases::Latest& release) {
           return x.ticket_of(release.cluster) >= release.ticket;
         });
}

}  // namespace

uint64_t Releases::ticket_of(uint32_t cluster) const {
  const auto found = std::ranges::lower_bound(latest, cluster, {}, &Latest::cluster);
  return found != latest.end() && found->cluster == cluster ? std::max(found->ticket, horizon) : horizon;
}

SharedReleases joined(const SharedReleases& x, const SharedReleases& y) {
  if (!y || x == y) return x;
  if (!x) return y;
  if (includes(*x, *y)) return x;
  if (includes(*y, *x)) return y;
  auto both = std::make_shared<Releases>();
  both->horizon = std::max(x->horizon, y->horizon);
  std::vector<Releases::Latest>& latest = both->latest;
  latest.reserve(x->latest.size() + y->latest.size());
  for (auto p = x->latest.begin(), q = y->latest.begin(); p != x->latest.end() || q != y->latest.end();) {
    const bool from_x = q == y->latest.end() || (p != x->latest.end() && p->cluster <= q->cluster);
    const Releases::Latest next = from_x ? *p++ : *q++;
    if (!latest.empty() && latest.back().cluster == next.cluster) {
      latest.back().ticket = std::max(latest.back().ticket, next.ticket);
    } else if (next.ticket > both->horizon) {
      latest.push_back(next);
    }
  }
  while (latest.size() > Releases::kept_exactly) {
    const auto oldest = std::ranges::min_element(latest, {}, &Releases::Latest::ticket);
    both->horizon = oldest->ticket;
    latest.erase(oldest);
  }
  return both;
}

void Clock::raise(Actor actor, Time time) {
  if (time <= (*this)[actor]) return;
  if (actor >= times.size()) times.resize(actor + 1);
  times[actor] = time;
}

void Clock::join(const Clock& other) {
  const size_t count = other.times.size();
  if (times.size() < count) times.resize(count);
  for (size_t actor = 0; actor < count; ++actor) times[actor] = std::max(times[actor], other.times[actor]);
  if (other.releases && releases != other.releases) releases = joined(releases, other.releases);
  if (other.counted && counted != other.counted) counted = joined(counted, other.counted);
}

SharedReleases ReleaseLog::publish(uint32_t cluster, const Clock& clock) {
  constexpr size_t most_entries = 64;
  const std::lock_guard lock(mutex_);
  std::vector<Entry>& entries = entries_[cluster];
  Entry entry{++tickets_, {clock.times}};
  if (!entries.empty()) entry.clock.join(entries.back().clock);
  entries.push_back(std::move(entry));
  if (entries.size() > most_entries) {
    entries[1].ticket = entries[0].ticket;
    entries.erase(entries.begin());
  }
  return joined(clock.releases, std::make_shared<Releases>(Releases{{{cluster, tickets_}}}));
}

std::vector<Time> ReleaseLog::covered(uint32_t cluster, uint64_t ticket) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(cluster);
  if (found == entries_.end()) return {};
  const auto after = std::ranges::upper_bound(found->second, ticket, {}, &Entry::ticket);
  return after == found->second.begin() ? std::vector<Time>() : std::prev(after)->clock.times;
}

}  // namespace warploom::emulator

#pragma once

#include <cstdint>
#include <list>
#include <mutex>
#include <optional>
#include <unordered_map>

namespace warploom::runtime {

/// The most recently used values, for any number of threads. A value holds its own key, so a look-up copies
/// no key and a hit allocates nothing.
template <typename Value>
class LruCache {
 public:
  explicit LruCache(size_t capacity) : capacity_(capacity) {}

  /// A value that was added under `hash` and that `matches`.
  template <typename Matches>
  std::optional<Value> find(uint64_t hash, Matches&& matches) {
    const std::scoped_lock lock(mutex_);
    for (auto [place, end] = places_.equal_range(hash); place != end; ++place) {
      if (!matches(place->second->value)) continue;
      entries_.splice(entries_.begin(), entries_, place->second);
      return place->second->value;
    }
    return std::nullopt;
  }

  void add(uint64_t hash, const Value& value) {
    const std::scoped_lock lock(mutex_);
    entries_.push_front({hash, value});
    places_.emplace(hash, entries_.begin());
    if (entries_.size() <= capacity_) return;
    auto oldest = places_.equal_range(entries_.back().hash).first;
    while (oldest->second != std::prev(entries_.end())) ++oldest;
    places_.erase(oldest);
    entries_.pop_back();
  }

 private:
  struct Entry {
    uint64_t hash;
    Value value;
  };

  size_t capacity_;
  std::mutex mutex_;
  std::list<Entry> entries_;  ///< The most recent first.
  std::unordered_multimap<uint64_t, typename std::list<Entry>::iterator> places_;
};

}  // namespace warploom::runtime

#pragma once

#include <list>
#include <mutex>
#include <optional>
#include <unordered_map>

namespace warploom::runtime {

/// The most recently used values, for any number of threads. A hit allocates nothing.
template <typename Key, typename Value, typename Hash = std::hash<Key>>
class LruCache {
 public:
  explicit LruCache(size_t capacity) : capacity_(capacity) {}

  std::optional<Value> find(const Key& key) {
    const std::scoped_lock lock(mutex_);
    const auto place = places_.find(key);
    if (place == places_.end()) return std::nullopt;
    entries_.splice(entries_.begin(), entries_, place->second);
    return place->second->second;
  }

  /// Keeps the value that is there, if another thread has added one since `find`.
  void add(const Key& key, const Value& value) {
    const std::scoped_lock lock(mutex_);
    if (places_.contains(key)) return;
    entries_.emplace_front(key, value);
    places_.emplace(key, entries_.begin());
    if (entries_.size() <= capacity_) return;
    places_.erase(entries_.back().first);
    entries_.pop_back();
  }

 private:
  using Entries = std::list<std::pair<Key, Value>>;

  size_t capacity_;
  std::mutex mutex_;
  Entries entries_;  ///< The most recent first.
  std::unordered_map<Key, typename Entries::iterator, Hash> places_;
};

}  // namespace warploom::runtime

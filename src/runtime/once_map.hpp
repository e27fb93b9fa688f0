#pragma once

#include <map>
#include <mutex>
#include <optional>

namespace warploom::runtime {

/// Values that are slow to make, each made once and kept for good. Threads that ask for different keys work
/// in parallel, and those that ask for the same one wait for the first. A failure is not remembered.
template <typename Key, typename Value>
class OnceMap {
 public:
  template <typename Make>
  const Value& get(const Key& key, Make&& make) {
    Slot& slot = find_or_add(key);
    const std::scoped_lock lock(slot.mutex);
    if (!slot.value) slot.value.emplace(make());
    return *slot.value;
  }

  /// Whether anyone has asked for it.
  bool knows(const Key& key) {
    const std::scoped_lock lock(mutex_);
    return slots_.contains(key);
  }

 private:
  struct Slot {
    std::mutex mutex;
    std::optional<Value> value;
  };

  Slot& find_or_add(const Key& key) {
    const std::scoped_lock lock(mutex_);
    return slots_[key];
  }

  std::mutex mutex_;
  std::map<Key, Slot> slots_;
};

}  // namespace warploom::runtime

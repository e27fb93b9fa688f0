#pragma once

#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace warploom::analysis {

inline constexpr uint32_t none = UINT32_MAX;

/// Numbered lists that share one array.
template <typename T>
class Lists {
 public:
  Lists() = default;
  /// `count` lists, from pairs of a list's number and an item. Items keep their order.
  Lists(size_t count, const std::vector<std::pair<uint32_t, T>>& pairs)
      : items_(pairs.size()), starts_(count + 2) {
    for (const auto& pair : pairs) ++starts_[pair.first + 2];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (const auto& [list, item] : pairs) items_[starts_[list + 1]++] = item;
    starts_.pop_back();
  }

  void reserve(size_t lists, size_t items) {
    starts_.reserve(lists + 1);
    items_.reserve(items);
  }
  /// Adds to the last list, which `close` ends.
  void push(const T& item) { items_.push_back(item); }
  void close() { starts_.push_back(static_cast<uint32_t>(items_.size())); }

  std::span<T> operator[](size_t list) {
    return {items_.data() + starts_[list], items_.data() + starts_[list + 1]};
  }
  std::span<const T> operator[](size_t list) const {
    return {items_.data() + starts_[list], items_.data() + starts_[list + 1]};
  }
  size_t total() const { return items_.size(); }

 private:
  std::vector<T> items_;
  std::vector<uint32_t> starts_ = {0};
};

}  // namespace warploom::analysis

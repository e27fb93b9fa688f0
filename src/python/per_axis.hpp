#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "support/fail.hpp"

namespace warploom::python {

inline constexpr size_t most_axes = 16;

/// A vector with room for one entry for each axis of an array. It keeps the heap out of a call's host time.
template <typename T>
class PerAxis {
 public:
  // Neither clearing nor copying the unused entries is worth a tenth of a call's host time.
  PerAxis() {}
  PerAxis(const PerAxis& other) { *this = other; }
  PerAxis& operator=(const PerAxis& other) {  // NOLINT(bugprone-unhandled-self-assignment)
    size_ = other.size_;
    for (size_t index = 0; index < size_; ++index) entries_[index] = other.entries_[index];
    return *this;
  }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* begin() { return entries_.data(); }
  T* end() { return begin() + size_; }
  const T* begin() const { return entries_.data(); }
  const T* end() const { return begin() + size_; }
  T& operator[](size_t index) { return entries_[index]; }
  const T& operator[](size_t index) const { return entries_[index]; }

  void push_back(const T& entry) {
    ensure(size_ < most_axes, "a list has at most one entry for each axis");
    entries_[size_++] = entry;
  }
  T pop_back() { return entries_[--size_]; }
  void erase(T* entry) {
    std::copy(entry + 1, end(), entry);
    --size_;
  }

  bool operator==(const PerAxis& other) const {
    return std::equal(begin(), end(), other.begin(), other.end());
  }

 private:
  std::array<T, most_axes> entries_;
  size_t size_ = 0;
};

}  // namespace warploom::python

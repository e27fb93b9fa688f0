#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

namespace warploom::ptx {

/// Holds arrays of plain values. They never move, even when the arena does, and are freed together.
class Arena {
 public:
  template <typename T>
    requires std::is_trivially_copyable_v<T>
  std::span<T> copy(std::span<const T> values) {
    if (values.empty()) return {};
    const size_t bytes = (values.size_bytes() + alignment - 1) & ~(alignment - 1);
    if (bytes > free_.size()) grow(bytes);
    void* const place = std::memcpy(free_.data(), values.data(), values.size_bytes());
    free_ = free_.subspan(bytes);
    return {static_cast<T*>(place), values.size()};
  }
  std::string_view copy(std::string_view text) { return {copy<char>(text).data(), text.size()}; }

 private:
  static constexpr size_t alignment = 8;

  void grow(size_t bytes);

  std::vector<std::unique_ptr<std::byte[]>> blocks_;
  std::span<std::byte> free_;
};

/// Numbers distinct strings densely, in the order in which they are first seen.
class Interner {
 public:
  static constexpr uint32_t absent = UINT32_MAX;

  uint32_t intern(std::string_view text);
  /// The number of `text`, or `absent`.
  uint32_t find(std::string_view text) const { return slots_[slot_of(text)]; }
  std::string_view operator[](uint32_t id) const { return texts_[id]; }
  uint32_t size() const { return static_cast<uint32_t>(texts_.size()); }

 private:
  size_t slot_of(std::string_view text) const;

  Arena characters_;
  std::vector<std::string_view> texts_;
  std::vector<uint32_t> slots_ = std::vector<uint32_t>(256, absent);
};

}  // namespace warploom::ptx

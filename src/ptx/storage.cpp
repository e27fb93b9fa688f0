#include "ptx/storage.hpp"

#include <algorithm>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace warploom::ptx {

void Arena::grow(size_t bytes) {
  // Blocks double from 4 KiB to 16 MiB, so that a small module stays small and a large one allocates seldom.
  const size_t size = std::max(bytes, size_t{4096} << std::min<size_t>(blocks_.size(), 12));
  blocks_.push_back(std::make_unique_for_overwrite<std::byte[]>(size));
  free_ = {blocks_.back().get(), size};
}

size_t Interner::slot_of(std::string_view text) const {
  const size_t mask = slots_.size() - 1;
  size_t slot = XXH3_64bits(text.data(), text.size()) & mask;
  while (slots_[slot] != absent && texts_[slots_[slot]] != text) slot = (slot + 1) & mask;
  return slot;
}

uint32_t Interner::intern(std::string_view text) {
  const size_t slot = slot_of(text);
  if (slots_[slot] != absent) return slots_[slot];
  const uint32_t id = size();
  texts_.push_back(characters_.copy(text));
  slots_[slot] = id;
  if (texts_.size() * 2 > slots_.size()) {
    slots_.assign(slots_.size() * 4, absent);
    for (uint32_t other = 0; other <= id; ++other) slots_[slot_of(texts_[other])] = other;
  }
  return id;
}

}  // namespace warploom::ptx

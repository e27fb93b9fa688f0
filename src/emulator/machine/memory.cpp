#include "emulator/machine/memory.hpp"

#include <algorithm>

namespace warploom::emulator {

Region& GlobalMemory::add(std::string name, std::span<std::byte> bytes, uint64_t misalignment) {
  const uint64_t address = window_base(regions_.size()) + misalignment;
  return regions_.emplace_back(Region{.name = std::move(name), .address = address, .bytes = bytes});
}

Region& GlobalMemory::place(Window window, Region::Kind kind, std::string name, std::span<std::byte> bytes) {
  return regions_[static_cast<size_t>(window)] = {.kind = kind,
                                                  .name = std::move(name),
                                                  .address = window_base(window),
                                                  .bytes = bytes,
                                                  .read_only = kind != Region::Kind::global};
}

std::span<std::byte> GlobalMemory::allocate(uint64_t bytes) {
  return {owned_.emplace_back(zeroed_array<std::byte>(bytes)).get(), bytes};
}

void GlobalMemory::mark_undefined(Region& region) {
  region.undefined = reinterpret_cast<uint8_t*>(allocate(region.bytes.size()).data());
  std::fill_n(region.undefined, region.bytes.size(), 1);
}

}  // namespace warploom::emulator

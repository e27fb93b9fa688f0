#pragma once

#include "emulator/machine/cluster.hpp"

namespace warploom::emulator {

/// A place that has been checked to lie in its region.
struct Place {
  Region* region = nullptr;
  uint64_t offset = 0;

  std::byte* data() const { return region->bytes.data() + offset; }
  /// Whether all or any of the bytes from here are undefined.
  bool all_undefined(uint64_t bytes) const;
  bool any_undefined(uint64_t bytes) const;
  void define(uint64_t bytes, bool defined = true) const;
  Place operator+(uint64_t bytes) const { return {region, offset + bytes}; }
};

/// The lanes of an access that fall into one region, and where.
struct Reach {
  Region* region = nullptr;
  LaneMask lanes = 0;
  LaneMask following = 0;  ///< Those that are right after the lane before.
  LaneMask repeating = 0;  ///< Those that are at the same place as it.
  uint64_t begin = 0;      ///< All their bytes lie between these offsets.
  uint64_t end = UINT64_MAX;
  alignas(64) Lanes<uint64_t> offsets;

  bool contiguous() const { return following == all_lanes - 1; }
  Place operator[](int lane) const { return {region, offsets[lane]}; }
  /// Those with an undefined byte among their `bytes`.
  LaneMask undefined_lanes(uint32_t bytes) const;
  void define(uint32_t bytes) const;
};

/// The only way from a kernel's address to memory of the host. It checks bounds, alignment and permission,
/// and shows each access to the shadow.
class Accessor {
 public:
  /// `flags` are a Stamp's.
  Accessor(Warp& warp, const Op& op, ptx::AddressSpace space, unsigned flags);

  /// Makes the accesses those of asynchronous work.
  Accessor& as(Actor actor, Time time);
  Accessor& as(Stream stream, Time time) { return as(warp_.cluster.actors.of(stream, warp_.index), time); }
  /// Makes them ordered after what `clock` knows, in place of the warp's.
  void knowing(const Clock& clock) { clock_ = &clock; }

  /// One lane's generic address.
  Place locate(int lane, uint64_t address, uint64_t bytes, uint64_t alignment) const;
  /// The first of `lanes`, and the others whose generic addresses are in the same region. `bytes` is a power
  /// of two.
  Reach reach(const uint64_t* addresses, LaneMask lanes, uint32_t bytes) const;

  /// Keep the result from before a write to global memory until it is tracked, and do not take the
  /// machine's mutex meanwhile, as a reduction does.
  Shadow::Hold hold(Place place, uint64_t bytes) const;
  Shadow::Hold hold(const Reach& reach, uint32_t bytes) const;

  /// `unchanged` tells of a write that it stored what was there already.
  void track(Place place, uint64_t bytes, int lane, bool unchanged = false) const;
  void track(const Reach& reach, uint32_t bytes, LaneMask unchanged = 0) const;
  /// For an access to another block that the shadow does not see.
  void visit(Block& block, int lane) const;

  /// Adds one request to the op's bank conflicts, if it is to shared memory.
  void count_banks(const Reach& reach, uint32_t bytes) const;

  const Stamp& stamp() const { return stamp_; }

 private:
  Region* region_of(uint64_t address) const;
  bool permits(const Region& region) const;
  [[noreturn]] void reject(int lane, uint64_t address, uint64_t bytes, uint64_t alignment) const;
  /// Returns whether the region has a shadow.
  bool prepare(Region& region, int lane, LaneMask unchanged) const;

  Warp& warp_;
  const Op& op_;
  ptx::AddressSpace space_;
  Stamp stamp_;
  const Clock* clock_;
};

}  // namespace warploom::emulator

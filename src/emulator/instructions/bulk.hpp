#pragma once

#include <optional>

#include "emulator/instructions/reduction.hpp"
#include "emulator/machine/accessor.hpp"

// What the copies of the async proxy have in common.

namespace warploom::emulator {

inline constexpr uint64_t chunk_bytes = 16;

/// One block's share of a copy that completes on an mbarrier.
class Delivery {
 public:
  /// Both addresses are generic, and lie in one block.
  Delivery(Warp& warp, const Op& op, int lane, uint64_t destination, uint64_t mbarrier, unsigned flags = 0);

  /// Of accesses that are complete when the mbarrier's current phase is.
  Accessor accessor(ptx::AddressSpace space, unsigned flags) const;
  Place locate(uint64_t bytes, uint64_t alignment) const;
  /// Shows the write to the shadow, and counts `counted` bytes on the mbarrier.
  void complete(Place place, uint64_t bytes, uint64_t counted) const;

 private:
  Warp& warp_;
  const Op& op_;
  int lane_;
  uint64_t destination_;
  unsigned flags_;
  Mbarrier* barrier_ = nullptr;
};

/// The deliveries of a copy to the blocks that `ranks` names, at the same offsets in each; or with none, to
/// the addresses as they are.
std::vector<Delivery> deliveries(Warp& warp, const Op& op, int lane, uint64_t destination, uint64_t mbarrier,
                                 std::optional<uint32_t> ranks, unsigned flags = 0);

/// Of the reads or the writes of the warp's open bulk group.
Accessor group_accessor(Warp& warp, const Op& op, ptx::AddressSpace space, unsigned flags);

/// Copies, or reduces if there is a reduction, with what is known of undefined bytes. Returns whether that
/// changed nothing.
bool transfer(Warp& warp, const Op& op, int lane, Place to, Place from, uint64_t bytes,
              const std::optional<Reduction>& reduction);

/// The reduction that an instruction names, on `type`.
std::optional<Reduction> reduction_of(const ptx::Form& form, ptx::Type type);

}  // namespace warploom::emulator

#include "emulator/instructions/bulk.hpp"

#include "emulator/machine/barriers.hpp"
#include "emulator/ordering/taint.hpp"
#include "emulator/reports/reports.hpp"
#include "support/fail.hpp"

namespace warploom::emulator {

using ptx::AddressSpace;

Delivery::Delivery(Warp& warp, const Op& op, int lane, uint64_t destination, uint64_t mbarrier,
                   unsigned flags)
    : warp_(warp), op_(op), lane_(lane), destination_(destination), flags_(flags | Stamp::writes) {
  auto [barrier, block] = mbarrier_at(warp, op, lane, mbarrier, AddressSpace::shared_cluster);
  barrier_ = &barrier;
  const Site site = site_of(warp, op, lane);
  if (locate(0, 1).region != &block.shared) {
    fault(site, "wrong-address-space",
          fmt::format("{} has its destination and its mbarrier in different blocks", describe(site)));
  }
  if (barrier.fenced) return;
  const Site other = site_of(warp.cluster, barrier.initialisation, 0);
  const auto message = [&] {
    return fmt::format(
        "{} completes on an mbarrier that is initialised by {}; the manual asks for a fence after that",
        describe(site), describe_other(other));
  };
  report(site, Severity::note, "mbarrier-init-unfenced", message, &other);
}

Accessor Delivery::accessor(AddressSpace space, unsigned flags) const {
  return Accessor(warp_, op_, space, flags | Stamp::async_proxy).as(barrier_->actor, barrier_->time);
}

Place Delivery::locate(uint64_t bytes, uint64_t alignment) const {
  return accessor(AddressSpace::shared_cluster, flags_).locate(lane_, destination_, bytes, alignment);
}

void Delivery::complete(Place place, uint64_t bytes, uint64_t counted) const {
  accessor(AddressSpace::shared_cluster, flags_).track(place, bytes, lane_);
  update(*barrier_, warp_, 0, -static_cast<int64_t>(counted));
}

std::vector<Delivery> deliveries(Warp& warp, const Op& op, int lane, uint64_t destination, uint64_t mbarrier,
                                 std::optional<uint32_t> ranks, unsigned flags) {
  if (!ranks) return {Delivery(warp, op, lane, destination, mbarrier, flags)};
  if (*ranks == 0 || *ranks >> warp.cluster.blocks.size() != 0) {
    const Site site = site_of(warp, op, lane);
    fault(site, "invalid-copy",
          fmt::format("{} has the multicast mask {:#x}, in a cluster of {} blocks", describe(site), *ranks,
                      warp.cluster.blocks.size()));
  }
  std::vector<Delivery> all;
  for (const int rank : EachLane(*ranks)) {
    const auto moved = [&](uint64_t address) {
      return (address & ~(uint64_t{0xff} << rank_shift)) | rank << rank_shift;
    };
    all.emplace_back(warp, op, lane, moved(destination), moved(mbarrier), flags);
  }
  return all;
}

Accessor group_accessor(Warp& warp, const Op& op, AddressSpace space, unsigned flags) {
  const Stream stream = (flags & Stamp::writes) != 0 ? Stream::bulk_writes : Stream::bulk_reads;
  return Accessor(warp, op, space, flags | Stamp::async_proxy).as(stream, warp.bulk_groups.open());
}

bool transfer(Warp& warp, const Op& op, int lane, Place to, Place from, uint64_t bytes,
              const std::optional<Reduction>& reduction) {
  if (!reduction) {
    const bool unchanged = std::memcmp(to.data(), from.data(), bytes) == 0;
    std::memmove(to.data(), from.data(), bytes);
    copy_taint(warp, op, lane, to, from, bytes);
    return unchanged;
  }
  const bool global = to.region->kind == Region::Kind::global;
  const auto lock = global ? std::unique_lock(warp.cluster.machine.mutex) : std::unique_lock<std::mutex>();
  reduction->apply(to.data(), from.data(), bytes);
  if (global) copy_taint(warp, op, lane, to, to, bytes);
  if (!to.any_undefined(bytes)) copy_taint(warp, op, lane, to, from, bytes);
  return false;
}

std::optional<Reduction> reduction_of(const ptx::Form& form, ptx::Type type) {
  const ptx::Modifier operation = form.get(ptx::ModifierGroup::reduction);
  return operation == ptx::Modifier::none ? std::nullopt : std::optional(Reduction{operation, type});
}

}  // namespace warploom::emulator

#include <algorithm>

#include "emulator/reports/reports.hpp"
#include "support/fail.hpp"

namespace warploom::emulator {
namespace {

struct Verdict {
  Severity severity;
  std::string_view code;
  std::string_view reason;
};

/// Whether any warp has yet waited for the asynchronous work that a stamp records.
bool awaited(const Cluster& cluster, const Stamp& stamp) {
  return std::ranges::any_of(cluster.warps,
                             [&](const Warp& warp) { return warp.clock[stamp.actor] >= stamp.time; });
}

Verdict judge_race(const Cluster& cluster, const Hazard& hazard, const Region& region) {
  const Stamp& earlier = hazard.earlier;
  const std::string_view race = region.kind == Region::Kind::shared ? "shared-race" : "global-race";
  if (earlier.cluster != cluster.index) {
    return {Severity::error, race, "no release and acquire at the scope of the GPU orders the two"};
  }
  const Stream stream = cluster.actors.stream(earlier.actor);
  if (stream == Stream::mbarriers) {
    return {Severity::error, "mbarrier-wait-missing",
            "no wait on its mbarrier has told this thread that it is complete"};
  }
  if (stream == Stream::threads) {
    const bool same_warp = earlier.actor == hazard.later.actor;
    return {Severity::error, race,
            same_warp ? "nothing, such as bar.warp.sync, orders the two" : "no barrier orders the two"};
  }
  // A thread that has not waited for work of its own is at fault, whatever the others have done.
  const uint32_t together = stream == Stream::wgmmas ? warpgroup_size / warp_size : 1;
  if (earlier.warp / together != hazard.later.warp / together && awaited(cluster, earlier))
    return {Severity::error, race, "no barrier orders this access after the wait for it"};
  if (stream == Stream::copies) {
    return {Severity::error, "cp-async-wait-missing", "no cp.async.wait_group has completed it"};
  }
  if (stream == Stream::wgmmas)
    return {Severity::error, "wgmma-wait-missing", "no wgmma.wait_group has completed it"};
  return {Severity::error, "bulk-wait-missing", "no cp.async.bulk.wait_group has completed it"};
}

Verdict judge(const Cluster& cluster, const Hazard& hazard, const Region& region) {
  switch (hazard.kind) {
    case Hazard::Kind::race: break;
    case Hazard::Kind::same_value:
      return {Severity::note, "same-value-race", "nothing orders the two, but their values are equal"};
    case Hazard::Kind::guess:
      return {Severity::note, "plain-read-of-atomic", "nothing orders the two, so the read may be stale"};
    case Hazard::Kind::unacquired:
      return {Severity::note, "acquire-fence-missing",
              "the manual asks for a fence after the atomic that saw its release"};
    case Hazard::Kind::lockstep:
      return {Severity::note, "converged-warp-race",
              "no bar.warp.sync orders the two, so they rely on the warp staying converged"};
    case Hazard::Kind::unfenced:
      return {Severity::error, "proxy-fence-missing",
              "the async proxy needs a fence.proxy.async after that write"};
    case Hazard::Kind::fenced_late:
      return {Severity::note, "proxy-fence-late",
              "the fence.proxy.async belongs in the thread that writes, before the barrier"};
    case Hazard::Kind::unfenced_copy:
      return {Severity::note, "proxy-fence-after-cp-async",
              "the manual asks for a fence.proxy.async between them"};
  }
  return judge_race(cluster, hazard, region);
}

}  // namespace

void report_hazards(Cluster& cluster, const Region& region) {
  for (const Hazard& hazard : cluster.witness.hazards) {
    const Site site = site_of(cluster, hazard.later, hazard.place);
    const Site other = site_of(cluster, hazard.earlier, hazard.place);
    const Verdict verdict = judge(cluster, hazard, region);
    const auto message = [&] {
      return fmt::format("{} {} {}, which is {} by {}; {}", describe(site),
                         hazard.later.has(Stamp::writes) ? "writes" : "reads",
                         describe_place(region, hazard.place - region.shadow_place(0)),
                         hazard.earlier.has(Stamp::writes) ? "written" : "read", describe_other(other),
                         verdict.reason);
    };
    report(site, verdict.severity, verdict.code, message, &other);
  }
  cluster.witness.hazards.clear();
}

}  // namespace warploom::emulator

#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "emulator/machine/cluster.hpp"

namespace warploom::emulator {

/// One thread at one op.
struct Site {
  Cluster* reporter = nullptr;
  uint32_t op = 0;
  uint32_t cluster = 0;
  uint32_t warp = 0;  ///< In the cluster.
  int lane = 0;

  uint32_t line() const { return reporter->machine.program.ops[op].position().line; }
};

Site site_of(Warp& warp, const Op& op, int lane);
/// Of the access to `place` that a stamp records.
Site site_of(Cluster& reporter, const Stamp& stamp, uint64_t place);

/// "block 3", or "block (3,1,0)" in a grid of more dimensions.
std::string describe_block(const Machine& machine, Dim3 coordinates);
/// "thread 5 of block 3"
std::string describe_thread(const Site& site);
/// "ld.shared.u32 by thread 5 of block 3"
std::string describe(const Site& site);
/// "ld.shared.u32 at line 12, by thread 5 of block 3"
std::string describe_other(const Site& site);
/// "byte 40 of buffer 'x'", "shared address 0x428"
std::string describe_place(const Region& region, uint64_t offset);
/// "0 to 3, 7 and 9"
std::string describe_set(uint32_t members);

/// Adds a finding, unless it is a note that nobody asked for, or has been made for these ops. `code` is a
/// literal.
void report(const Site& site, Severity severity, std::string_view code,
            const std::function<std::string()>& message, const Site* other = nullptr);

/// Reports an error after which a GPU would not go on, and ends the run.
[[noreturn]] void fault(const Site& site, std::string_view code, const std::string& message,
                        const Site* other = nullptr);

/// Ends the run with a LimitError that names the instruction.
[[noreturn]] void refuse(const Warp& warp, const Op& op, std::string_view what = {});

/// Words the hazards that the cluster's witness has found in a region, and clears them.
void report_hazards(Cluster& cluster, const Region& region);

/// Says what each thread of the cluster waits for, and ends the run. `unstarted` clusters found no room.
[[noreturn]] void report_deadlock(Cluster& cluster, uint64_t unstarted);

}  // namespace warploom::emulator

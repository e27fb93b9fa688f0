#include "check/flow/register_limit.hpp"

#include <algorithm>

#include "check/flow/evaluation.hpp"

namespace warploom::analysis {

RegisterLimit register_limit_of(const ptx::Function& function, int resident_warps) {
  RegisterLimit limit;
  const auto lower_to = [&](int64_t registers, const char* reason) {
    // ptxas ignores a bound that would leave it too few registers to work with.
    constexpr int fewest = 24;
    if (registers >= fewest && registers < limit.registers) limit = {static_cast<int>(registers), reason};
  };
  if (const ptx::TuningDirective* const maxnreg = function.signature.find(ptx::Tuning::maxnreg)) {
    lower_to(std::max(maxnreg->values.at(0), 24U), "the kernel's .maxnreg");
  } else if (const std::optional<int64_t> threads = most_threads(function)) {
    const ptx::TuningDirective* const blocks = function.signature.find(ptx::Tuning::minnctapersm);
    const int64_t block_warps = (*threads + warp_size - 1) / warp_size;
    int64_t warps = block_warps * (blocks != nullptr ? std::max(blocks->values.at(0), 1U) : 1);
    // It also ignores a number of blocks that no multiprocessor holds.
    if (warps > resident_warps || warps > 32 * block_warps) warps = block_warps;
    // Each quarter of a multiprocessor has 512 registers a lane for its warps, and gives them out in eights.
    lower_to(512 / ((warps + 3) / 4) / 8 * 8, "what the kernel's launch bounds leave a thread");
  }
  return limit;
}

}  // namespace warploom::analysis

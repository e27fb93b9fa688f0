#pragma once

#include "check/flow/body.hpp"
#include "warploom/check.hpp"

// What ptxas accepts but is wrong. Each analysis reports to the body that it is given. A warning needs
// evidence: where an analysis cannot tell, it is silent.

namespace warploom::analysis {

/// `register-pressure-exceeded`. Returns the most 32-bit registers that are live at once.
int check_register_pressure(Body& body);

/// `uninitialised-register`; and `missing-op` for a fragment that is never loaded. Registers that are no
/// fragments are left out with `fragments_only`.
void check_unwritten_reads(Body& body, bool fragments_only);

/// `fragment-load-mismatch`: a fragment was made for another shape, type, layout or role than it is used in.
void check_fragment_origins(Body& body);

/// `accumulator-not-chained`; and `missing-op` for a result that is never stored.
void check_accumulators(Body& body);

/// `mma-count-mismatch`. Returns whether the function has an MMA instruction to count.
bool check_mma_count(Body& body, Tile tile);

/// The fence, commit and wait that each wgmma needs.
void check_wgmma_order(Body& body);

/// The fence between a thread's write to shared memory and its use by a bulk copy or a tensor core.
void check_proxy_fences(Body& body);

/// `transaction-count-mismatch`, and asynchronous copies that nothing waits for.
void check_async_copies(Body& body);

/// `misaligned-access` and `shared-out-of-bounds`.
void check_shared_accesses(Body& body);

/// `divergent-barrier`.
void check_barriers(Body& body);

}  // namespace warploom::analysis

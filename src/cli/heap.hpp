#pragma once

namespace warploom::cli {

/// Puts the process's next allocations in huge pages, where the system offers them. A process that lives for
/// milliseconds otherwise spends a third of them on page faults.
void use_huge_pages();

}  // namespace warploom::cli

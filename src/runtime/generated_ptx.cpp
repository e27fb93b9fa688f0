#include "runtime/generated_ptx.hpp"

#include "kernels/generate.hpp"
#include "ptx/printer.hpp"
#include "support/fail.hpp"
#include "warploom/check.hpp"

namespace warploom::runtime {

std::string generated_ptx(const kernels::KernelConfig& config) {
  return ptx::print(kernels::generate_ptx(config));
}

void check_generated(const std::string& ptx) {
  for (const Diagnostic& finding : check(ptx, {.file = "generated.ptx"}).diagnostics) {
    if (finding.severity == Severity::error)
      bug("a generated kernel fails the checker: " + to_string(finding));
  }
}

}  // namespace warploom::runtime

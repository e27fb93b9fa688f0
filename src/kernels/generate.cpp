#include "kernels/generate.hpp"

#include "ir/lower/lower.hpp"
#include "ir/passes/passes.hpp"
#include "ir/printer.hpp"
#include "ir/verifier.hpp"
#include "kernels/fold.hpp"
#include "kernels/matmul.hpp"
#include "kernels/repack.hpp"
#include "support/fail.hpp"

namespace warploom::kernels {
namespace {

ir::Kernel build_optimised(const KernelConfig& config) {
  try {
    ir::Kernel kernel = std::visit([&](const auto& kind) { return build_kernel(config, kind); }, config.kind);
    verify(kernel);
    optimise(kernel);
    return kernel;
  } catch (const InputError& error) {
    // The IR's user here is our own generator.
    bug(fmt::format("{}: {}", name(config), error.what()));
  }
}

}  // namespace

std::string generate_ir(const KernelConfig& config) { return to_string(build_optimised(config)); }

ptx::Module generate_ptx(const KernelConfig& config) { return lower(build_optimised(config)); }

}  // namespace warploom::kernels

#include "runtime/generated_ptx.hpp"

#include "kernels/generate.hpp"
#include "ptx/printer.hpp"

namespace warploom::runtime {

std::string generated_ptx(const kernels::KernelConfig& config) {
  return ptx::print(kernels::generate_ptx(config));
}

void check_generated(const std::string& /*ptx*/) {}

}  // namespace warploom::runtime

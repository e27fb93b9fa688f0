#include <algorithm>

#include "kernels/generate.hpp"
#include "kernels/plan.hpp"
#include "problem/validate.hpp"
#include "runtime/disk_cache.hpp"
#include "runtime/generated_ptx.hpp"
#include "support/fail.hpp"
#include "warploom/matmul.hpp"

namespace warploom {
namespace {

using kernels::KernelConfig;

std::vector<KernelConfig> distinct_kernels(const kernels::Plan& plan) {
  std::vector<KernelConfig> configs;
  for (const kernels::Launch& launch : plan.launches) {
    if (std::ranges::find(configs, launch.kernel) == configs.end()) configs.push_back(launch.kernel);
  }
  return configs;
}

/// One module with an entry for each kernel.
std::string ptx_of(const std::vector<KernelConfig>& configs) {
  ensure(configs.size() == 1, "a plan has one kernel");
  return runtime::generated_ptx(configs.front());
}

std::string cubin_of(const std::vector<KernelConfig>& configs, Arch arch) {
  const std::string ptx = ptx_of(configs);
  const auto cache = runtime::DiskCache::from_environment();
  const std::string key = runtime::DiskCache::key(ptx, arch);
  if (auto cubin = cache.find(key)) return std::move(cubin->image);
  runtime::check_generated(ptx, configs.front());
  runtime::Cubin cubin = runtime::assemble(ptx, arch);
  cache.store(key, cubin);
  return std::move(cubin.image);
}

}  // namespace

std::string emit(const Problem& problem, const Device& device, Stage stage) {
  validate(problem);
  const kernels::Plan plan = kernels::best_plan(problem, device);
  if (stage == Stage::plan) return kernels::describe(plan);
  const std::vector<KernelConfig> configs = distinct_kernels(plan);
  if (configs.empty())
    fail("an output of {} x {} is empty, so there is no kernel to emit", problem.m, problem.n);
  if (stage == Stage::ptx) return ptx_of(configs);
  if (stage == Stage::cubin) return cubin_of(configs, device.arch);
  std::string text;
  for (const KernelConfig& config : configs)
    text += (text.empty() ? "" : "\n") + kernels::generate_ir(config);
  return text;
}

}  // namespace warploom

#include <algorithm>

#include "kernels/generate.hpp"
#include "kernels/plan.hpp"
#include "problem/validate.hpp"
#include "ptx/printer.hpp"
#include "runtime/disk_cache.hpp"
#include "runtime/generated_ptx.hpp"
#include "runtime/tuned_plans.hpp"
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

/// One module with an entry for each kernel, under the header that the most demanding of them needs.
std::string ptx_of(const std::vector<KernelConfig>& configs) {
  std::vector<ptx::Module> modules;
  modules.reserve(configs.size());
  for (const KernelConfig& config : configs) modules.push_back(kernels::generate_ptx(config));
  modules.front().targets = {{name(std::ranges::max(configs, {}, &KernelConfig::arch).arch)}};
  modules.front().version = std::ranges::max_element(modules, {}, &ptx::Module::version)->version;
  std::string text = ptx::print(modules.front());
  for (ptx::Module& module : std::span(modules).subspan(1)) {
    module.version.reset();
    module.targets.clear();
    module.address_size.reset();
    text += ptx::print(module);
  }
  return text;
}

std::string cubin_of(const std::vector<KernelConfig>& configs, Arch arch) {
  const std::string ptx = ptx_of(configs);
  const auto cache = runtime::DiskCache::from_environment();
  const std::string key = runtime::DiskCache::key(ptx, arch);
  if (auto cubin = cache.find(key)) return std::move(cubin->image);
  runtime::check_generated(ptx);
  runtime::Cubin cubin = runtime::assemble(ptx, arch);
  cache.store(key, cubin);
  return std::move(cubin.image);
}

}  // namespace

std::string emit(const Problem& problem, const Device& device, Stage stage, const PlanLimits& limits) {
  validate(problem);
  const kernels::Plan plan = runtime::choose_plan(problem, device, limits);
  if (stage == Stage::plan) return kernels::describe(plan) + kernels::explain_choice(problem, device, limits);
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

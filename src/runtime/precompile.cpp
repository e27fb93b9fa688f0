#include <algorithm>
#include <atomic>
#include <thread>

#include "problem/validate.hpp"
#include "runtime/disk_cache.hpp"
#include "runtime/generated_ptx.hpp"
#include "runtime/tuned_plans.hpp"
#include "support/fail.hpp"
#include "support/parallel.hpp"
#include "warploom/cache.hpp"

namespace warploom {

struct Precompiler::Needs {
  Device device;
  std::vector<kernels::KernelConfig> kernels;
  PrecompileReport report;
};

Precompiler::Precompiler(Device device) : needs_(std::make_unique<Needs>(Needs{std::move(device)})) {}

Precompiler::~Precompiler() = default;

void Precompiler::add(const Problem& problem, const PlanLimits& limits) {
  validate(problem);
  const kernels::Plan plan = runtime::choose_plan(problem, needs_->device, limits);
  PrecompileReport& report = needs_->report;
  ++report.problems;
  report.most_workspace_bytes = std::max(report.most_workspace_bytes, plan.workspace_bytes);
  for (const kernels::Launch& launch : plan.launches) {
    if (std::ranges::find(needs_->kernels, launch.kernel) != needs_->kernels.end()) continue;
    needs_->kernels.push_back(launch.kernel);
    report.kernels.push_back(name(launch.kernel));
  }
}

PrecompileReport Precompiler::finish(const Progress& progress) const {
  const auto cache = runtime::DiskCache::from_environment();
  if (const std::string cause = cache.status().unused_because; !cause.empty()) {
    fail<EnvironmentError>("cannot fill the cache: {}", cause);
  }
  // Before any entry, which would make the folders on its way for this user alone.
  cache.open_to_readers();

  const Arch arch = needs_->device.arch;
  const int64_t count = std::ssize(needs_->kernels);
  std::vector<std::string> keys(count);
  std::atomic<int64_t> assembled = 0;
  std::atomic<int64_t> done = 0;
  const std::thread::id caller = std::this_thread::get_id();
  parallel_for(count, [&](int64_t index) {
    const std::string ptx = runtime::generated_ptx(needs_->kernels[index]);
    keys[index] = runtime::DiskCache::key(ptx, arch);
    if (!cache.find(keys[index])) {
      runtime::check_generated(ptx);
      cache.store(keys[index], runtime::assemble(ptx, arch));
      ++assembled;
    }
    const double share = static_cast<double>(++done) / static_cast<double>(count);
    if (progress && std::this_thread::get_id() == caller) progress(share);
  });

  const auto missing = std::ranges::count_if(keys, [&](const std::string& key) { return !cache.find(key); });
  if (missing > 0) {
    const CacheStatus status = cache.status();
    fail<EnvironmentError>(
        "{} lacks {} of the {} kernels: it is read-only or full, or they pass its bound of {} MB "
        "(WARPLOOM_CACHE_MAX_MB)",
        status.folder, missing, count, status.most_cubin_bytes / 1'000'000);
  }
  PrecompileReport report = needs_->report;
  report.assembled = assembled;
  report.open_to_others = cache.open_to_readers();
  return report;
}

}  // namespace warploom

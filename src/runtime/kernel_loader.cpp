#include "runtime/kernel_loader.hpp"

#include "runtime/generated_ptx.hpp"
#include "support/stopwatch.hpp"

namespace warploom::runtime {
namespace {

std::optional<GpuKernel> try_to_load(const Gpu& gpu, const Cubin& cubin, const std::string& entry) {
  try {
    return GpuKernel(gpu, cubin.image, entry);
  } catch (const Error&) {
    // If the cause is not this cubin, the last resort meets it again and reports it.
    return std::nullopt;
  }
}

std::optional<Cubin> try_to_assemble(const std::string& ptx, Arch arch) {
  try {
    return assemble(ptx, arch);
  } catch (const EnvironmentError&) {
    return std::nullopt;
  }
}

}  // namespace

LoadedKernel load_through_cache(const Gpu& gpu, const DiskCache& cache, const std::string& ptx,
                                const std::string& entry) {
  Stopwatch watch;
  CompileTimes times;
  const Arch arch = gpu.device().arch;
  const std::string key = DiskCache::key(ptx, arch);
  std::optional<Cubin> cubin = cache.find(key);
  times.cache = watch.lap();
  std::optional<GpuKernel> kernel = cubin ? try_to_load(gpu, *cubin, entry) : std::nullopt;
  times.load = watch.lap();
  if (kernel) return {std::move(*kernel), std::move(cubin->log), times};

  require_compiling_allowed(cache, entry, cubin.has_value());
  check_generated(ptx);
  times.check = watch.lap();
  times.kernels_assembled = 1;
  cubin = try_to_assemble(ptx, arch);
  times.assemble = watch.lap();
  kernel = cubin ? try_to_load(gpu, *cubin, entry) : std::nullopt;
  times.load += watch.lap();
  if (kernel) {
    cache.store(key, *cubin);
    times.cache += watch.lap();
    return {std::move(*kernel), std::move(cubin->log), times};
  }

  kernel.emplace(gpu, ptx, entry);
  times.assemble += watch.lap();
  return {std::move(*kernel), "", times};
}

}  // namespace warploom::runtime

#pragma once

#include <functional>
#include <string>

#include "runtime/disk_cache.hpp"
#include "runtime/gpu_kernel.hpp"
#include "warploom/matmul.hpp"

namespace warploom::runtime {

struct LoadedKernel {
  GpuKernel kernel;
  std::string log;  ///< The assembler's, from the cache if the cubin was.
  CompileTimes times;
};

/// Loads the entry of a generated module from the cache, or else assembles it and adds it to the cache.
/// `check` is called before anything is assembled.
///
/// An entry that the driver refuses is a miss. If there is no assembler, or the driver refuses what that
/// makes as well, the driver is given the PTX itself, and only its own cache keeps the result.
LoadedKernel load_through_cache(const Gpu& gpu, const DiskCache& cache, const std::string& ptx,
                                const std::string& entry, const std::function<void()>& check);

}  // namespace warploom::runtime

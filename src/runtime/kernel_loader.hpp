#pragma once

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

/// Loads the entry of a generated module from the cache, or else checks it, assembles it and adds it to the
/// cache.
///
/// An entry that the driver refuses is a miss. If there is no assembler, or the driver refuses what that
/// makes as well, the driver is given the PTX itself, and only its own cache keeps the result.
LoadedKernel load_through_cache(const Gpu& gpu, const DiskCache& cache, const std::string& ptx,
                                const std::string& entry);

}  // namespace warploom::runtime

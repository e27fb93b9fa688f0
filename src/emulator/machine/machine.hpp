#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>
#include <unordered_map>

#include "emulator/machine/memory.hpp"
#include "emulator/ordering/clock.hpp"
#include "emulator/program.hpp"
#include "warploom/emulate.hpp"

namespace warploom::emulator {

/// Thrown to leave a run that has met a fault, or been told to stop.
struct Halt {};

/// The findings of a run: one for each line and code. Safe from many threads.
class Findings {
 public:
  static constexpr size_t most = 200;

  void add(const Diagnostic& diagnostic, uint32_t other_line);
  /// In the order of their lines.
  std::vector<Diagnostic> take();

 private:
  std::mutex mutex_;
  std::map<std::pair<uint32_t, std::string>, std::pair<Diagnostic, uint32_t>>
      found_;  ///< With the other line.
};

/// What all clusters of a run share.
struct Machine {
  const Program& program;
  const EmulationOptions& options;
  GlobalMemory& memory;
  const LaunchShape shape;
  const Device device;
  const uint32_t warps_in_block;
  const uint64_t grid_workspace;  ///< The address of the barrier of a cooperative launch.

  Findings findings;
  ReleaseLog release_log;

  /// Held for each strong access to global memory, and for the members below it.
  std::mutex mutex;
  std::unordered_map<uint64_t, SharedReleases> released_at;  ///< By address.
  std::map<uint64_t, std::string> printed;                   ///< By block.
  uint64_t printed_bytes = 0;
  std::map<uint64_t, uint64_t> heap_allocations;  ///< Offsets and sizes.

  std::atomic<bool> stopping = false;
  std::atomic<uint64_t> thread_instructions = 0;
  /// Advances whenever a cluster gets further while others wait for memory to change.
  std::atomic<uint64_t> epoch = 0;
  std::atomic<bool> anyone_waits = false;

  /// The coordinates of the block of this rank in this cluster.
  Dim3 block_at(uint32_t cluster, uint32_t rank) const;
};

/// The coordinates of the `index`th point of a box, where x varies fastest.
inline Dim3 point_in(Dim3 box, uint64_t index) {
  return {static_cast<uint32_t>(index % box.x), static_cast<uint32_t>(index / box.x % box.y),
          static_cast<uint32_t>(index / box.x / box.y)};
}
inline uint64_t index_in(Dim3 box, Dim3 point) {
  return point.x + box.x * (point.y + uint64_t{box.y} * point.z);
}

inline Dim3 clusters_of(const LaunchShape& shape) {
  return {shape.grid.x / shape.cluster.x, shape.grid.y / shape.cluster.y, shape.grid.z / shape.cluster.z};
}

}  // namespace warploom::emulator

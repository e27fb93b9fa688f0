#pragma once

#include <array>
#include <mutex>
#include <string>
#include <vector>

#include "runtime/driver.hpp"

// A stand-in for the driver and its JIT compiler, which keeps their rules about contexts and graph capture,
// records each launch, and computes nothing. Its GPUs are an H100, an L4 and a V100.
//
// A process that is not linked to it sets MOCK_CUDA to old, hidden, broken or v100, for a machine with that
// fault.

namespace mock {

/// What `cuTensorMapEncodeTiled` puts in a map.
struct EncodedMap {
  const void* address;
  warploom::cuda::TensorMapType type;
  int swizzle;
  uint64_t dims[2];
  uint64_t stride;
};

struct Launch {
  std::string kernel;
  int gpu = -1;
  warploom::cuda::Context context = nullptr;
  warploom::cuda::LaunchConfig config{};
  std::array<uint32_t, 3> cluster{1, 1, 1};
  bool overlaps_predecessor = false;
  std::vector<std::vector<std::byte>> parameters;  ///< As many as `parameter_bytes` describes.
};

struct State {
  std::mutex mutex;
  std::vector<Launch> launches;
  std::vector<size_t> parameter_bytes;
  bool records_launches = true;
  int assembled = 0;
  int loaded_from_ptx = 0;
  int unloaded = 0;
  /// A cubin carries the generation that made it, and loads only under that one.
  char assembler_generation = 'a';
  char driver_generation = 'a';
};

State& state();

/// A context of the user's own, which is not the primary one.
warploom::cuda::Context make_context(int gpu);
warploom::cuda::Context current_context();

}  // namespace mock

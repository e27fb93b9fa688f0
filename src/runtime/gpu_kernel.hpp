#pragma once

#include <string>

#include "runtime/gpu_resources.hpp"
#include "warploom/launch.hpp"

namespace warploom::runtime {

/// One entry of a module, loaded on a GPU and allowed all of its shared memory. It belongs to no context, so
/// it launches in whichever the caller has there.
class GpuKernel {
 public:
  /// `image` is a cubin, or PTX for the driver to assemble. PTX that the driver rejects is an InputError with
  /// the assembler's messages, and any other refusal an EnvironmentError. It may be called during graph
  /// capture.
  GpuKernel(const Gpu& gpu, const std::string& image, const std::string& entry);

  /// `parameters` points to the value of each `.param`. The caller holds a ContextScope.
  void launch(const LaunchShape& shape, void** parameters, cuda::Stream stream,
              bool overlaps_predecessor = false) const;

  /// The GPU's memory for a `.global` or `.const` variable of the module. The caller holds a ContextScope.
  std::span<std::byte> variable(const std::string& name) const;

 private:
  Owned<cuda::Library, &cuda::Driver::library_unload> library_;
  cuda::Kernel kernel_ = nullptr;
};

/// The value of a tensor map parameter. The caller holds a ContextScope.
void encode_tensor_map(const TensorMap& map, const void* address, cuda::TensorMapBytes& encoded);

}  // namespace warploom::runtime

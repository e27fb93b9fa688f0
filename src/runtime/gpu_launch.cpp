#include "runtime/gpu_launch.hpp"

#include <bit>

#include "emulator/launch.hpp"
#include "ptx/parser.hpp"
#include "runtime/gpu_kernel.hpp"
#include "runtime/gpu_resources.hpp"
#include "support/fail.hpp"

namespace warploom::runtime {
namespace {

emulator::TensorMapBytes encode(const TensorMap& map, uint64_t address) {
  cuda::TensorMapBytes encoded{};
  encode_tensor_map(map, std::bit_cast<const void*>(address), encoded);
  return std::bit_cast<emulator::TensorMapBytes>(encoded);
}

std::byte* address_of(const GpuKernel& kernel, const HostVariable& variable) {
  const std::span<std::byte> bytes = kernel.variable(variable.name);
  emulator::check_size(variable, bytes.size());
  return bytes.data();
}

}  // namespace

void launch_on_gpu(const Gpu& gpu, const std::string& ptx, const HostLaunch& launch,
                   const std::string& file) {
  const ptx::Module module = ptx::parse_or_throw(ptx, file);
  const ptx::Function& function = emulator::find_kernel(module, launch.kernel);
  const LaunchShape shape = emulator::checked_shape(function, launch.shape, gpu.device());
  const ContextScope scope(gpu);
  const GpuKernel kernel(gpu, ptx, module.text(function.name));

  std::vector<GpuMemory> memories;
  emulator::Addressing addressing{.encode = encode};
  for (const HostBuffer& buffer : launch.buffers) {
    const GpuMemory& memory =
        memories.emplace_back(gpu, static_cast<int64_t>(buffer.bytes.size() + buffer.misalignment));
    memory.upload(buffer.bytes, buffer.misalignment);
    addressing.buffers.push_back(std::bit_cast<uint64_t>(memory.data()) + buffer.misalignment);
  }
  for (const HostVariable& variable : launch.variables) {
    std::byte* address = address_of(kernel, variable);
    if (!variable.set) continue;
    cuda::check(cuda::driver().copy_to_device(address, variable.bytes.data(), variable.bytes.size()),
                "set a variable");
  }
  emulator::PackedParameters packed = emulator::pack_parameters(module, function, launch, addressing);
  std::vector<void*> parameters;
  parameters.reserve(packed.offsets.size());
  for (const uint32_t offset : packed.offsets) parameters.push_back(packed.bytes.data() + offset);

  kernel.launch(shape, parameters.data(), nullptr);
  synchronize(gpu, nullptr);

  for (size_t index = 0; index < memories.size(); ++index) {
    const HostBuffer& buffer = launch.buffers[index];
    if (!buffer.read_only) memories[index].download(buffer.bytes, buffer.misalignment);
  }
  for (const HostVariable& variable : launch.variables) {
    cuda::check(cuda::driver().copy_to_host(variable.bytes.data(), address_of(kernel, variable),
                                            variable.bytes.size()),
                "read a variable");
  }
}

}  // namespace warploom::runtime

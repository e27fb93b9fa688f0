#pragma once

#include <array>
#include <functional>

#include "ptx/module.hpp"
#include "warploom/emulate.hpp"

// What a launch has to satisfy, on the emulator and on a GPU alike.

namespace warploom::emulator {

/// The kernel of that name, or the only one if the name is empty.
const ptx::Function& find_kernel(const ptx::Module& module, std::string_view name);

/// The launch's shape with the kernel's own cluster filled in. Throws if the device or the kernel would
/// refuse it.
LaunchShape checked_shape(const ptx::Function& kernel, LaunchShape shape, const Device& device);

/// Throws unless the launch gives a variable the size that the module does.
void check_size(const HostVariable& variable, size_t bytes);

using TensorMapBytes = std::array<std::byte, 128>;

/// How whatever runs the kernel gives addresses.
struct Addressing {
  std::vector<uint64_t> buffers;
  std::function<TensorMapBytes(const TensorMap&, uint64_t address)> encode;
};

struct PackedParameters {
  std::vector<std::byte> bytes;
  std::vector<uint32_t> offsets;  ///< Of each parameter.
};

/// Throws an InputError that names an argument that does not fit its parameter.
PackedParameters pack_parameters(const ptx::Module& module, const ptx::Function& kernel,
                                 const HostLaunch& launch, const Addressing& addressing);

}  // namespace warploom::emulator

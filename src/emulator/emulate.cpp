#include "emulator/emulate.hpp"

#include <algorithm>
#include <thread>

#include "emulator/machine/grid.hpp"
#include "emulator/tensor_map.hpp"
#include "emulator/translate/translate.hpp"
#include "ptx/parser.hpp"
#include "support/fail.hpp"
#include "support/integers.hpp"

namespace warploom {
namespace emulator {
namespace {

Arch arch_to_emulate(const ptx::Module& module, const EmulationOptions& options) {
  const std::optional<Arch> target = ptx::target_of(module);
  if (!options.arch && !target) fail("the module has no known .target, so the architecture has to be given");
  if (module.address_size.value_or(64) != 64)
    fail<LimitError>("addresses of {} bits are not emulated", *module.address_size);
  // Turing is the oldest GPU that there is a model of, and it runs what was written for older ones.
  return options.arch.value_or(std::max(target.value_or(sm_75), sm_75));
}

void check_grid(const LaunchShape& shape, const EmulationLimits& limits) {
  if (shape.grid.count() > limits.threads / shape.block.count()) {
    fail<LimitError>("{} blocks of {} threads are past the limit of {} threads (--max-threads)",
                     shape.grid.count(), shape.block.count(), limits.threads);
  }
  if (clusters_of(shape).count() > UINT32_MAX)
    fail<LimitError>("a grid of 2^32 blocks or more is not emulated");
}

std::vector<Region*> map_buffers(const HostLaunch& launch, const EmulationOptions& options,
                                 GlobalMemory& memory) {
  std::vector<Region*> regions;
  for (const HostBuffer& buffer : launch.buffers) {
    Region& region = memory.add(fmt::format("buffer '{}'", buffer.name), buffer.bytes, buffer.misalignment);
    region.read_only = buffer.read_only;
    if (!buffer.initialised && options.check_ordering) memory.mark_undefined(region);
    regions.push_back(&region);
  }
  return regions;
}

PackedParameters pack(const ptx::Module& module, const ptx::Function& kernel, const HostLaunch& launch,
                      const std::vector<Region*>& buffers) {
  Addressing addressing{.encode = [](const TensorMap& map, uint64_t address) {
    return std::bit_cast<TensorMapBytes>(descriptor_of(map, address));
  }};
  for (const Region* buffer : buffers) addressing.buffers.push_back(buffer->address);
  return pack_parameters(module, kernel, launch, addressing);
}

int host_threads_for(const LaunchShape& shape, const EmulationOptions& options) {
  constexpr uint64_t most = 1024;
  const uint64_t wanted =
      options.host_threads > 0 ? options.host_threads : std::thread::hardware_concurrency();
  return static_cast<int>(std::clamp<uint64_t>(wanted, 1, std::min(most, clusters_of(shape).count())));
}

void collect(Machine& machine, const std::vector<Region*>& buffers, Emulation& result) {
  result.diagnostics = machine.findings.take();
  for (const auto& [block, text] : machine.printed) result.printed += text;
  for (const Region* buffer : buffers) {
    const uint8_t* undefined = buffer->undefined;
    result.unwritten_bytes.push_back(
        undefined == nullptr ? 0 : std::count(undefined, undefined + buffer->bytes.size(), 1));
  }
  result.thread_instructions = machine.thread_instructions;
  result.passed =
      result.completed && std::ranges::none_of(result.diagnostics, [&](const Diagnostic& finding) {
        return machine.options.strict || finding.severity == Severity::error;
      });
}

Emulation run(const ptx::Module& module, const HostLaunch& launch, const EmulationOptions& options) {
  constexpr uint64_t heap_bytes = 8 << 20;
  const Device device = device_for(arch_to_emulate(module, options));
  const ptx::Function& kernel = find_kernel(module, launch.kernel);
  const LaunchShape shape = checked_shape(kernel, launch.shape, device);
  check_grid(shape, options.limits);

  GlobalMemory memory;
  const std::vector<Region*> buffers = map_buffers(launch, options, memory);
  PackedParameters parameters = pack(module, kernel, launch, buffers);
  memory.place(Window::parameters, Region::Kind::parameter, "the parameters", parameters.bytes);
  const ptx::ResolvedModule resolved = ptx::resolve(module);
  const ModuleVariables variables(resolved, memory, options.limits.memory_bytes);
  for (const HostVariable& variable : launch.variables) {
    const std::span<std::byte> bytes = variables.bytes_of(variable);
    if (variable.set) std::ranges::copy(variable.bytes, bytes.begin());
  }
  if (module.find_function("malloc") != nullptr) {
    memory.place(Window::heap, Region::Kind::global, "the heap", memory.allocate(heap_bytes));
  }
  const uint64_t grid_workspace = memory.add("the grid's barrier", memory.allocate(64)).address;

  const Program program =
      translate({resolved, kernel, variables, parameters, device, options, shape.shared_bytes});
  const int host_threads = host_threads_for(shape, options);
  for (Region& region : memory.regions()) {
    if (options.check_ordering && region.address != 0 && !region.read_only)
      region.add_shadow(host_threads > 1 ? Shadow::Users::many_threads : Shadow::Users::one_thread);
  }
  const auto warps = static_cast<uint32_t>(ceil_div(shape.block.count(), uint64_t{warp_size}));
  Machine machine{program, options, memory, shape, device, warps, grid_workspace};
  Emulation result{.arch = device.arch};
  run_grid(machine, host_threads, result);

  for (const HostVariable& variable : launch.variables)
    std::ranges::copy(variables.bytes_of(variable), variable.bytes.begin());
  collect(machine, buffers, result);
  return result;
}

}  // namespace
}  // namespace emulator

Emulation emulate(const ptx::Module& module, const HostLaunch& launch, const EmulationOptions& options) {
  return emulator::run(module, launch, options);
}

Emulation emulate(std::string_view ptx, const HostLaunch& launch, const EmulationOptions& options) {
  return emulator::run(ptx::parse_or_throw(ptx, options.file), launch, options);
}

}  // namespace warploom

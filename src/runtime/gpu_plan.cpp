#include "runtime/gpu_plan.hpp"

#include <cstring>
#include <set>

#include "problem/buffers.hpp"
#include "runtime/generated_ptx.hpp"
#include "runtime/once_map.hpp"
#include "support/fail.hpp"
#include "support/parallel.hpp"
#include "support/stopwatch.hpp"

namespace warploom::runtime {
namespace {

constexpr size_t most_arguments = 256;

void add(CompileTimes& total, const CompileTimes& part) {
  for (const auto phase : {&CompileTimes::ptx, &CompileTimes::check, &CompileTimes::assemble,
                           &CompileTimes::cache, &CompileTimes::load}) {
    total.*phase += part.*phase;
  }
  total.kernels_assembled += part.kernels_assembled;
}

auto& loaded_kernels() {
  static auto& kernels = *new OnceMap<std::pair<int, std::string>, LoadedKernel>;
  return kernels;
}

const LoadedKernel& load(const Gpu& gpu, const kernels::KernelConfig& config, CompileTimes& times) {
  const std::string entry = name(config);
  return loaded_kernels().get({gpu.ordinal(), entry}, [&] {
    Stopwatch watch;
    const std::string ptx = generated_ptx(config);
    times.ptx += watch.lap();
    LoadedKernel kernel = load_through_cache(gpu, DiskCache::from_environment(), ptx, entry);
    add(times, kernel.times);
    return kernel;
  });
}

/// Loads each of the plans' kernels that is new, on every core and in the caller's context.
CompileTimes load_new_kernels(const Gpu& gpu, std::span<const kernels::Plan> plans) {
  std::set<std::string> names;
  std::vector<const kernels::KernelConfig*> configs;
  for (const kernels::Plan& plan : plans) {
    for (const kernels::Launch& launch : plan.launches) {
      const std::string entry = name(launch.kernel);
      if (!loaded_kernels().knows({gpu.ordinal(), entry}) && names.insert(entry).second)
        configs.push_back(&launch.kernel);
    }
  }
  if (configs.empty()) return {};
  const ContextScope scope(gpu);
  const cuda::Context context = ContextScope::current();
  std::vector<CompileTimes> times(configs.size());
  parallel_for(std::ssize(configs), [&](int64_t index) {
    const ContextScope borrowed(context);
    load(gpu, *configs[index], times[index]);
  });
  CompileTimes total;
  for (const CompileTimes& part : times) add(total, part);
  return total;
}

const std::byte* resolve(const kernels::Address& address, const Operands& operands) {
  const void* const bases[] = {operands.a, operands.b, operands.d, operands.workspace};
  const void* base = address.buffer == kernels::Buffer::extra
                         ? address_of(operands, first_extra_buffer + address.extra)
                         : bases[static_cast<size_t>(address.buffer)];
  return static_cast<const std::byte*>(base) + address.byte_offset;
}

/// The value of `argument`: where the plan holds it, or made in `slot`.
const void* value_of(const kernels::Argument& argument, const Operands& operands,
                     cuda::TensorMapBytes& slot) {
  return std::visit(
      [&]<typename Kind>(const Kind& value) -> const void* {
        if constexpr (std::is_same_v<Kind, kernels::Address>) {
          const void* address = resolve(value, operands);
          return std::memcpy(&slot, static_cast<const void*>(&address), sizeof address);
        } else if constexpr (std::is_same_v<Kind, kernels::TensorMapArgument>) {
          encode_tensor_map(value.map, resolve(value.address, operands), slot);
          return &slot;
        } else if constexpr (std::is_same_v<Kind, kernels::LaunchScalar>) {
          return &operands.scalars[value.index];
        } else {
          return &value;
        }
      },
      argument);
}

}  // namespace

GpuPlan::GpuPlan(const Gpu& gpu, kernels::Plan plan)
    : gpu_(&gpu), plan_(std::move(plan)), times_(load_new_kernels(gpu, {&plan_, 1})) {
  for (const kernels::Launch& launch : plan_.launches) {
    ensure(launch.arguments.size() <= most_arguments, "a launch's arguments fit the runtime's slots");
    kernels_.push_back(&load(gpu, launch.kernel, times_));
  }
}

std::vector<GpuPlan> GpuPlan::load_all(const Gpu& gpu, const std::vector<kernels::Plan>& plans) {
  load_new_kernels(gpu, plans);
  std::vector<GpuPlan> loaded;
  loaded.reserve(plans.size());
  for (const kernels::Plan& plan : plans) loaded.emplace_back(gpu, plan);
  return loaded;
}

void GpuPlan::launch(const Operands& operands, Stream stream) const {
  const ContextScope scope(*gpu_);
  for (size_t step = 0; step < kernels_.size(); ++step) {
    const kernels::Launch& launch = plan_.launches[step];
    cuda::TensorMapBytes slots[most_arguments];
    void* parameters[most_arguments];
    for (size_t i = 0; i < launch.arguments.size(); ++i) {
      parameters[i] = const_cast<void*>(value_of(launch.arguments[i], operands, slots[i]));
    }
    kernels_[step]->kernel.launch(launch.shape, parameters, stream, launch.overlaps_predecessor);
  }
}

std::string GpuPlan::assembler_log() const {
  std::string log;
  for (const LoadedKernel* kernel : kernels_) log += kernel->log;
  return log;
}

}  // namespace warploom::runtime

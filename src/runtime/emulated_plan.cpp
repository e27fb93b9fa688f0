#include "runtime/emulated_plan.hpp"

#include <bit>

#include "emulator/emulate.hpp"
#include "kernels/generate.hpp"
#include "problem/buffers.hpp"
#include "ptx/printer.hpp"
#include "runtime/once_map.hpp"
#include "support/fail.hpp"
#include "support/stopwatch.hpp"

namespace warploom::runtime {
namespace {

const ptx::Module& module_for(const kernels::KernelConfig& config) {
  static auto& modules = *new OnceMap<std::string, ptx::Module>;
  return modules.get(name(config), [&] {
    ptx::Module module = kernels::generate_ptx(config);
    ptx::print_and_locate(module);
    return module;
  });
}

/// The caller's memory as the emulator's buffers.
class Buffers {
 public:
  Buffers(const Problem& problem, int64_t workspace_bytes, const Operands& operands) : operands_(operands) {
    const std::vector<ProblemBuffer> all = buffers_of(problem);
    places_.resize(all.size());
    // Outputs come first, so that an input which is exactly one of them joins its buffer, and races between
    // them show.
    for (const bool outputs : {true, false}) {
      for (size_t index = 0; index < all.size(); ++index) {
        if (all[index].is_output != outputs) continue;
        places_[index] = add(all[index].name, address_of(operands, index), all[index].matrix.footprint(),
                             !outputs, index >= first_extra_buffer);
      }
    }
    workspace_ = add("workspace", operands.workspace, {.bytes = workspace_bytes}, false, false);
  }

  HostLaunch bind(const kernels::Launch& launch) const {
    HostLaunch bound{.shape = launch.shape, .buffers = buffers_};
    for (const kernels::Argument& argument : launch.arguments) {
      bound.arguments.push_back(std::visit([&](const auto& value) { return convert(value); }, argument));
    }
    return bound;
  }

  /// The emulator's record of written bytes lasts one launch, and the next may read what that wrote.
  void mark_initialised() {
    for (HostBuffer& buffer : buffers_) buffer.initialised = true;
  }

 private:
  Pointer add(const std::string& name, const void* origin, Footprint footprint, bool is_input,
              bool is_extra) {
    auto* first = static_cast<std::byte*>(const_cast<void*>(origin)) + footprint.first_byte;
    const std::span bytes(first, static_cast<size_t>(footprint.bytes));
    for (size_t index = 0; index < buffers_.size() && is_input && is_extra; ++index) {
      HostBuffer& output = buffers_[index];
      if (output.read_only || output.bytes.data() != first || output.bytes.size() != bytes.size()) continue;
      output.initialised = true;
      return {index, -footprint.first_byte};
    }
    buffers_.push_back({.name = name,
                        .bytes = bytes,
                        .read_only = is_input,
                        .initialised = is_input,
                        .misalignment = static_cast<uint8_t>(reinterpret_cast<uintptr_t>(first))});
    return {buffers_.size() - 1, -footprint.first_byte};
  }

  Pointer pointer(const kernels::Address& address) const {
    using enum kernels::Buffer;
    const size_t index =
        address.buffer == extra ? first_extra_buffer + address.extra : static_cast<size_t>(address.buffer);
    Pointer place = address.buffer == workspace ? workspace_ : places_[index];
    place.offset += address.byte_offset;
    return place;
  }

  template <std::integral Integer>
  static Argument convert(Integer value) {
    return Scalar{.bytes = sizeof value, .bits = static_cast<std::make_unsigned_t<Integer>>(value)};
  }
  static Argument convert(float value) {
    return Scalar{Scalar::Kind::floating, sizeof value, std::bit_cast<uint32_t>(value)};
  }
  Argument convert(kernels::LaunchScalar scalar) const { return convert(operands_.scalars[scalar.index]); }
  Argument convert(const kernels::Address& address) const { return pointer(address); }
  Argument convert(const kernels::TensorMapArgument& tensor) const {
    return TensorMapArgument{.base = pointer(tensor.address), .map = tensor.map};
  }

  const Operands& operands_;
  std::vector<HostBuffer> buffers_;
  std::vector<Pointer> places_;  ///< Of each of the problem's buffers.
  Pointer workspace_;
};

}  // namespace

EmulatedPlan::EmulatedPlan(const Problem& problem, kernels::Plan plan, Arch arch)
    : problem_(problem), plan_(std::move(plan)), arch_(arch) {
  Stopwatch watch;
  for (const kernels::Launch& launch : plan_.launches) modules_.push_back(&module_for(launch.kernel));
  times_.ptx = watch.lap();
}

std::vector<Diagnostic> EmulatedPlan::run(const Operands& operands, Checks checks,
                                          const Progress& progress) const {
  Buffers buffers(problem_, plan_.workspace_bytes, operands);
  for (size_t step = 0; step < modules_.size(); ++step) {
    const kernels::Launch& launch = plan_.launches[step];
    EmulationOptions options{.arch = arch_,
                             .file = name(launch.kernel) + ".ptx",
                             .strict = checks == Checks::strict,
                             .check_ordering = checks == Checks::strict};
    // The limits are for strangers' loops. Ours end, and a persistent block's length grows with the problem.
    if (checks == Checks::bounds) options.limits.steps = options.limits.threads = UINT64_MAX / 2;
    if (progress) {
      options.on_progress = [&](const EmulationProgress& state) {
        const double share = static_cast<double>(state.blocks_done) / static_cast<double>(state.blocks);
        progress((static_cast<double>(step) + share) / static_cast<double>(modules_.size()));
        return true;
      };
    }
    Emulation emulation = emulate(*modules_[step], buffers.bind(launch), options);
    if (!emulation.passed) {
      ensure(!emulation.diagnostics.empty(), "an emulation that fails says why");
      return std::move(emulation.diagnostics);
    }
    buffers.mark_initialised();
  }
  return {};
}

}  // namespace warploom::runtime

#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "warploom/device.hpp"
#include "warploom/diagnostic.hpp"
#include "warploom/launch.hpp"

// Runs a PTX kernel on the CPU, with a GPU's results to the bit, and reports its faults.
//
//   std::vector<float> x(1000, 1.0F);
//   const Emulation run = emulate(ptx, {.shape = {.grid = {8}, .block = {128}},
//                                       .buffers = {{"x", std::as_writable_bytes(std::span(x))}},
//                                       .arguments = {Pointer{0}, 1000, 0.5}});
//   for (const Diagnostic& finding : run.diagnostics) std::cerr << finding << '\n';

namespace warploom {

/// Host memory that stands for one allocation of global memory. The kernel reads and writes it in place.
struct HostBuffer {
  std::string name;  ///< For reports.
  std::span<std::byte> bytes;
  bool read_only = false;   ///< A store to it is a fault, and changes nothing.
  bool initialised = true;  ///< If not, using a byte that the kernel has not written is a fault.
  /// The kernel sees it at a multiple of 256, as the driver allocates, plus this.
  uint8_t misalignment = 0;
};

/// The address of a byte of one of the launch's buffers.
struct Pointer {
  size_t buffer = 0;
  int64_t offset = 0;
};

/// A number of a stated type, which has to agree with its parameter's.
struct Scalar {
  enum class Kind : uint8_t { integer, floating };

  Kind kind = Kind::integer;
  int bytes = 4;  ///< 1, 2, 4 or 8.
  uint64_t bits = 0;
};

/// The 128 bytes of a `CUtensorMap`.
struct TensorMapArgument {
  Pointer base;
  TensorMap map;
};

struct Argument;

/// Members laid out as C does, each at a multiple of its own alignment. A member needs a stated type.
struct Struct {
  std::vector<Argument> members;
};

/// The value of one `.param`. A plain integer or real takes the parameter's type, if it fits in it; a vector
/// of bytes is copied as it is.
struct Argument
    : std::variant<int64_t, double, Scalar, Pointer, TensorMapArgument, Struct, std::vector<std::byte>> {
  using variant::variant;
};

/// A `.global` or `.const` variable of the module, and host memory of its size.
struct HostVariable {
  std::string name;
  std::span<std::byte> bytes;  ///< Holds the variable's value after the run.
  bool set = false;            ///< Whether `bytes` also replaces its initializer.
};

/// One launch of a kernel on memory of the host.
struct HostLaunch {
  std::string kernel;  ///< May be empty if the module has only one.
  LaunchShape shape;   ///< The kernel's own `.reqnctapercluster` stands in for a cluster of one block.
  std::vector<HostBuffer> buffers;
  std::vector<Argument> arguments;
  std::vector<HostVariable> variables;
};

/// Passing one of these is a LimitError.
struct EmulationLimits {
  uint64_t steps = 100'000'000;               ///< Instructions that the warps of one block may execute.
  uint64_t threads = uint64_t{1} << 32;       ///< In the grid.
  uint64_t memory_bytes = uint64_t{4} << 30;  ///< For variables, registers and stacks; buffers do not count.
};

struct EmulationProgress {
  uint64_t blocks_done = 0;
  uint64_t blocks = 0;
  uint64_t thread_instructions = 0;
};

struct EmulationOptions {
  std::optional<Arch> arch;  ///< The GPU to emulate. Without one, the module's `.target`.
  std::string file;          ///< The module's name in reports.
  bool strict = false;       ///< Also report what bends the manual yet works on hardware, as notes.
  /// Without it nothing is known of races, missing waits or uninitialised memory, and no shadow is kept.
  bool check_ordering = true;
  int host_threads = 0;  ///< 0 takes one for each core. With 1, the order of atomics is repeatable too.
  EmulationLimits limits;
  /// Called on the calling thread about every 50 ms. To stop the run, return false or throw.
  std::function<bool(const EmulationProgress&)> on_progress;
};

/// How often the shared-memory accesses of one line had to be replayed.
struct BankConflicts {
  uint32_t line = 0;
  uint64_t requests = 0;   ///< Executions by a warp.
  uint64_t conflicts = 0;  ///< Passes over the banks beyond the fewest that accesses of that width need.

  bool operator==(const BankConflicts&) const = default;
};

/// What a run showed. Its results are in the launch's buffers and variables.
struct Emulation {
  Arch arch;
  std::vector<Diagnostic> diagnostics;
  /// False if `on_progress` stopped it, or a fault after which a GPU would not go on either.
  bool completed = false;
  std::string printed;                        ///< By `printf`, in the order of the blocks.
  std::vector<BankConflicts> bank_conflicts;  ///< Of each line that accessed shared memory.
  std::vector<uint64_t> unwritten_bytes;      ///< Of each buffer; 0 for one that began initialised.
  uint64_t thread_instructions = 0;

  /// Whether it ran to its end with no error, and with no finding at all if it was strict.
  bool passed = false;
};

/// A fault of the kernel is a diagnostic. Throws an InputError for text that is not PTX or a launch that does
/// not fit the kernel, and a LimitError past a limit or on reaching an instruction that is not emulated.
Emulation emulate(std::string_view ptx, const HostLaunch& launch, const EmulationOptions& options = {});

}  // namespace warploom

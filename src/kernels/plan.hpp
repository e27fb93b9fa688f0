#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "kernels/config.hpp"
#include "warploom/device.hpp"
#include "warploom/launch.hpp"
#include "warploom/problem.hpp"

namespace warploom::kernels {

/// The memory that a caller hands to a plan.
enum class Buffer : uint8_t { a, b, d, workspace, extra };

struct Address {
  Buffer buffer;
  int64_t byte_offset = 0;
  int extra = 0;  ///< Which of the epilogue's operands, for `Buffer::extra`.
};

struct TensorMapArgument {
  Address address;
  TensorMap map;
};

/// An f32 that the caller gives at each launch.
struct LaunchScalar {
  int index = 0;
};

using Argument = std::variant<int32_t, int64_t, float, LaunchScalar, Address, TensorMapArgument>;

struct Launch {
  KernelConfig kernel;
  LaunchShape shape;
  /// The kernel waits for its predecessor itself, so it may start early (programmatic dependent launch).
  bool overlaps_predecessor = false;
  std::vector<Argument> arguments;
};

/// One way to compute a problem. An empty output needs no launch.
struct Plan {
  std::vector<Launch> launches;
  int64_t workspace_bytes = 0;  ///< Uninitialised, and aligned to 256 bytes.
  double estimated_seconds = 0;
  /// Names the plan among those of its problem, in words that later releases keep: what a tuner stores.
  std::string choice;
};

/// The plans that are worth timing for a valid problem, the untuned choice first. A pure function.
/// Throws a LimitError that names the cause if there is none.
std::vector<Plan> rank_plans(const Problem& problem, const Device& device, const PlanLimits& limits = {});

/// The first of `rank_plans`, without the cost of building the others.
Plan best_plan(const Problem& problem, const Device& device, const PlanLimits& limits = {});

/// The plan of that `choice`, if the problem has one within the limits.
std::optional<Plan> find_plan(const Problem& problem, const Device& device, const PlanLimits& limits,
                              std::string_view choice);

/// Why `best_plan` is what it is: what bounds it, and the estimates of its nearest rivals.
std::string explain_choice(const Problem& problem, const Device& device, const PlanLimits& limits = {});

/// A few lines for people: each launch's kernel, tile, pipeline and grid, and the estimate.
std::string describe(const Plan& plan);

}  // namespace warploom::kernels

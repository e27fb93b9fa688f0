#include <fmt/core.h>

#include "kernels/plan.hpp"

namespace warploom::kernels {
namespace {

std::string describe(const MatrixConfig& matrix, std::string_view rows, std::string_view columns) {
  constexpr std::array transfers{"TMA", "cp.async", "threads"};
  return fmt::format("{}, {}-major, by {}", name(matrix.element), matrix.column_major ? rows : columns,
                     transfers.at(static_cast<size_t>(matrix.transfer)));
}

std::string describe(const MatmulConfig& c) {
  const bool is_warp = c.family == MmaFamily::warp;
  std::string text = fmt::format("  tile      {} x {} x {} by {} on {} {}{}, {} stages\n", c.tile.m, c.tile.n,
                                 c.tile.k, is_warp ? "mma.sync" : "wgmma", c.groups.count(),
                                 is_warp ? "warp" : "warpgroup", c.groups.count() > 1 ? "s" : "", c.stages);
  if (c.teams() > 1) text += "  teams     two of these take alternate tiles\n";
  if (c.cluster.m * c.cluster.n > 1)
    text += fmt::format("  cluster   {} x {} tiles share their loads\n", c.cluster.m, c.cluster.n);
  if (c.cluster.k > 1) text += fmt::format("  split     K over {} blocks of a cluster\n", c.cluster.k);
  text += fmt::format("  operands  {}; {}\n", describe(c.a, "M", "K"), describe(c.b, "N", "K"));
  if (!c.epilogue->is_plain()) {
    text += fmt::format("  epilogue  {} steps{}\n", c.epilogue->steps.size(),
                        c.cover == Cover::second_team ? ", during the next tile" : "");
  }
  for (const OutputConfig& output : c.epilogue->outputs) {
    if (output.reduction != Reduction::none) {
      text += "  output    the parts of a reduction\n";
    } else {
      text += fmt::format("  output    {}{}\n", describe(output.matrix, "M", "N"),
                          c.cover != Cover::none ? ", during the next tile" : "");
    }
  }
  return text;
}

std::string describe(const RepackConfig& config) {
  return fmt::format("  copies    {} into aligned lines in the workspace\n",
                     config.matrices > 1 ? "operands" : "one operand");
}

std::string describe(const FoldConfig& /*config*/) {
  return "  combines  partial results from the workspace, in a fixed order\n";
}

}  // namespace

std::string describe(const Plan& plan) {
  if (plan.launches.empty()) return "no launch: the output is empty\n";
  std::string text = fmt::format("choice      {}\n", plan.choice);
  for (const Launch& launch : plan.launches) {
    text += fmt::format("kernel      {}\n", name(launch.kernel));
    text += std::visit([](const auto& kind) { return describe(kind); }, launch.kernel.kind);
    text += fmt::format("  grid      {} blocks of {} threads, {} bytes of shared memory each\n",
                        launch.shape.grid.count(), launch.shape.block.count(), launch.shape.shared_bytes);
  }
  return text + fmt::format("workspace   {} bytes\nestimate    {:.1f} us\n", plan.workspace_bytes,
                            plan.estimated_seconds * 1e6);
}

}  // namespace warploom::kernels

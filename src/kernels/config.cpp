#include "kernels/config.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "formats/element.hpp"

namespace warploom::kernels {
namespace {

std::string name(const MatrixConfig& matrix) {
  constexpr std::array transfers{"tma", "async", "scalar"};

  return fmt::format("{}_{}_{}{}", warploom::name(matrix.element), matrix.column_major ? "col" : "row",
                     transfers.at(static_cast<size_t>(matrix.transfer)),
                     matrix.transfer == Transfer::async_copy ? std::to_string(matrix.copy_bytes) : "");
}

/// The first output, and a digest of anything more.
std::string name(const EpilogueConfig& epilogue) {
  std::string first = name(epilogue.outputs[0].matrix);
  if (epilogue.is_plain() && epilogue.halves == 1 && epilogue.outputs.size() == 1 && epilogue.scalars == 0)
    return first;
  std::string text = fmt::format("{} {}", epilogue.halves, epilogue.scalars);
  for (const Step& step : epilogue.steps)
    text += fmt::format(" s{},{},{}", static_cast<int>(step.function), step.x, step.y);
  for (const InputConfig& input : epilogue.inputs) {
    text += fmt::format(" i{},{},{},{}", name(input.matrix), input.varies_by_row, input.varies_by_column,
                        input.in_pairs);
  }
  for (const OutputConfig& output : epilogue.outputs) {
    text += fmt::format(" o{},{},{},{}", output.step, name(output.matrix), static_cast<int>(output.reduction),
                        output.keeps_rows);
  }
  return fmt::format("{}_e{:016x}", first, std::hash<std::string>{}(text));
}

std::string name(const MatmulConfig& c) {
  constexpr std::array covers{"", "_defer", "_teams"};
  return fmt::format("matmul_{}_{}x{}x{}_g{}x{}_c{}x{}x{}_s{}_o{}x{}{}{}_r{}_a_{}_b_{}_d_{}",
                     c.family == MmaFamily::warp ? "mma" : "wgmma", c.tile.m, c.tile.n, c.tile.k, c.groups.m,
                     c.groups.n, c.cluster.m, c.cluster.n, c.cluster.k, c.stages, c.staging_slots,
                     c.chunk_bytes, covers.at(static_cast<size_t>(c.cover)), c.stages_inputs ? "_staged" : "",
                     c.resident_blocks, name(c.a), name(c.b), name(*c.epilogue));
}

std::string name(const RepackConfig& config) {
  return fmt::format("repack{}{}", config.matrices, config.has_contiguous_lines ? "" : "_strided");
}

std::string name(const FoldConfig& config) {
  const char* combine = config.combine == Reduction::max   ? "max"
                        : config.combine == Reduction::min ? "min"
                                                           : "sum";
  return fmt::format("fold_{}_d_{}", combine, name(*config.epilogue));
}

}  // namespace

bool EpilogueConfig::is_plain() const {
  return inputs.empty() &&
         std::ranges::all_of(steps, [](const Step& step) { return step.function == Function::sum; }) &&
         std::ranges::all_of(outputs,
                             [](const OutputConfig& output) { return output.reduction == Reduction::none; });
}

int EpilogueConfig::widest_output_bytes() const {
  int widest = 2;
  for (const OutputConfig& output : outputs) {
    if (output.reduction == Reduction::none) widest = std::max(widest, bytes(output.matrix.element));
  }
  return widest;
}

bool KernelConfig::operator==(const KernelConfig& other) const { return name(*this) == name(other); }

std::string name(const KernelConfig& config) {
  return std::visit(
      [&](const auto& kind) { return fmt::format("{}_{}", name(kind), warploom::name(config.arch)); },
      config.kind);
}

}  // namespace warploom::kernels

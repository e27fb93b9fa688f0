#include "kernels/config.hpp"

#include <fmt/core.h>

namespace warploom::kernels {
namespace {

std::string name(const MatrixConfig& matrix) {
  constexpr std::array transfers{"tma", "async", "scalar"};
  constexpr std::array evictions{"", "_stream", "_keep"};
  return fmt::format("{}_{}_{}{}", warploom::name(matrix.element), matrix.column_major ? "col" : "row",
                     transfers.at(static_cast<size_t>(matrix.transfer)),
                     evictions.at(static_cast<size_t>(matrix.eviction)));
}

std::string name(const MatmulConfig& c) {
  return fmt::format("matmul_{}_{}x{}x{}_g{}x{}_c{}x{}x{}_s{}_o{}{}_r{}_a_{}_b_{}_d_{}",
                     c.family == MmaFamily::warp ? "mma" : "wgmma", c.tile.m, c.tile.n, c.tile.k, c.groups.m,
                     c.groups.n, c.cluster.m, c.cluster.n, c.cluster.k, c.stages, c.staging_slots,
                     c.defers_store ? "d" : "", c.resident_blocks, name(c.a), name(c.b), name(c.d));
}

std::string name(const RepackConfig& config) { return fmt::format("repack{}", config.matrices); }

}  // namespace

std::string name(const KernelConfig& config) {
  return std::visit(
      [&](const auto& kind) { return fmt::format("{}_{}", name(kind), warploom::name(config.arch)); },
      config.kind);
}

}  // namespace warploom::kernels

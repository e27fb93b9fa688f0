#pragma once

#include <string>
#include <variant>

#include "ir/op.hpp"
#include "target/mma.hpp"
#include "warploom/device.hpp"

namespace warploom::kernels {

/// How a matrix moves between device memory and shared memory.
enum class Transfer : uint8_t {
  tma,         ///< Needs contiguous lines that start at multiples of 16 bytes.
  async_copy,  ///< `cp.async`, for loads; needs the same.
  elements,    ///< One element a thread at a time: any strides and alignment.
};

/// The kernels see A as [m, k], B as [n, k] and D as [m, n].
struct MatrixConfig {
  Element element = Element::bf16;
  bool column_major = false;
  Transfer transfer = Transfer::tma;
  ir::Eviction eviction = ir::Eviction::normal;

  bool operator==(const MatrixConfig&) const = default;
};

/// How many there are along each of the three dimensions.
struct Split {
  int m = 1;
  int n = 1;
  int k = 1;

  int count() const { return m * n * k; }
  bool operator==(const Split&) const = default;
};

/// One instance of the matmul skeleton. A "group" is the threads that issue one MMA together.
struct MatmulConfig {
  MmaFamily family = MmaFamily::warpgroup;
  MatrixConfig a;
  MatrixConfig b;
  MatrixConfig d;
  MmaShape tile;  ///< What a block computes in one step.
  Split groups;   ///< Over the tile's m and n.
  Split cluster;  ///< Blocks along m and n share their loads. Blocks along k add their sums.
  int stages = 0;
  int staging_slots = 1;  ///< The chunks of output that each group can have on their way out.
  bool defers_store =
      false;  ///< A tile's output waits in registers, and leaves during the next tile's steps.
  int resident_blocks = 1;

  int group_threads() const { return family == MmaFamily::warp ? warp_size : warpgroup_size; }
  int multiplying_threads() const { return groups.count() * group_threads(); }
  /// A group's part of the tile is a stack of bands, each as high as the instruction.
  int band_rows() const { return family == MmaFamily::warp ? 16 : 64; }
  int band_columns() const { return tile.n / groups.n; }
  int bands() const { return tile.m / groups.m / band_rows(); }
  int stage_bytes() const { return (tile.m * bits(a.element) + tile.n * bits(b.element)) * tile.k / 8; }

  bool operator==(const MatmulConfig&) const = default;
};

/// The pre-pass that copies 16-bit matrices of any strides into aligned lines.
struct RepackConfig {
  int matrices = 1;

  bool operator==(const RepackConfig&) const = default;
};

/// Everything that a kernel's PTX depends on. Sizes, strides and addresses are launch arguments.
struct KernelConfig {
  Arch arch;
  std::variant<MatmulConfig, RepackConfig> kind;

  bool operator==(const KernelConfig&) const = default;
};

/// The entry's name: an identifier that differs between any two configurations.
std::string name(const KernelConfig& config);

}  // namespace warploom::kernels

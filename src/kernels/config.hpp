#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "problem/program.hpp"
#include "target/mma.hpp"
#include "warploom/device.hpp"

namespace warploom::kernels {

/// How a matrix moves between device memory and shared memory.
enum class Transfer : uint8_t {
  tma,         ///< Needs contiguous lines that start at multiples of 16 bytes.
  async_copy,  ///< `cp.async`, for loads: likewise, in multiples of `copy_bytes`.
  elements,    ///< One element a thread at a time: any strides and alignment.
};

/// The kernels see A as [m, k], B as [n, k] and D as [m, n].
struct MatrixConfig {
  Element element = Element::bf16;
  bool column_major = false;
  Transfer transfer = Transfer::tma;
  int copy_bytes = 16;
};

struct InputConfig {
  MatrixConfig matrix;  ///< With TMA as its transfer, it can come through the pipeline's stages.
  bool varies_by_row = true;
  bool varies_by_column = true;
  bool in_pairs = false;  ///< Each two neighbours of a row are one aligned access.
};

struct OutputConfig {
  int step = 0;
  MatrixConfig matrix;
  /// The output holds partial results, which a fold finishes. Never `mean`: the fold divides.
  Reduction reduction = Reduction::none;
  bool keeps_rows = true;
};

/// A `Program` without its addresses, strides and values.
struct EpilogueConfig {
  int halves = 1;  ///< With 2, B is two matrices, and each output element has a sum of each.
  std::vector<Step> steps;
  std::vector<InputConfig> inputs;
  int scalars = 0;
  std::vector<OutputConfig> outputs;

  /// Whether it only writes sums.
  bool is_plain() const;
  int widest_output_bytes() const;
};

/// What keeps the tensor cores busy while a tile is written.
enum class Cover : uint8_t {
  none,
  deferral,     ///< The rounded results wait in registers, and leave during the next tile's steps.
  second_team,  ///< Two teams of groups take alternate tiles. This hides an epilogue's loads and arithmetic
                ///< too.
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
  std::shared_ptr<const EpilogueConfig> epilogue;  ///< Shared by the hundreds of candidates of a problem.
  MmaShape tile;                                   ///< What a block multiplies in one step.
  Split groups;                                    ///< Over the tile's m and n.
  Split cluster;  ///< Blocks along m and n share their loads. Blocks along k add their sums.
  int stages = 0;
  int staging_slots = 1;  ///< The chunks of output that each group can have on their way out.
  int chunk_bytes = 128;  ///< The most that a chunk has in one row.
  Cover cover = Cover::none;
  bool stages_inputs = false;  ///< See `StagedInputs`.
  int resident_blocks = 1;

  int group_threads() const { return family == MmaFamily::warp ? warp_size : warpgroup_size; }
  int teams() const { return cover == Cover::second_team ? 2 : 1; }
  int all_groups() const { return teams() * groups.count(); }
  int multiplying_threads() const { return all_groups() * group_threads(); }
  /// A group's part of the tile is a stack of bands, each as high as the instruction.
  int band_rows() const { return family == MmaFamily::warp ? 16 : 64; }
  int band_columns() const { return tile.n / groups.n; }
  int bands() const { return tile.m / groups.m / band_rows(); }
  /// What one group multiplies in one trip of the innermost loop, which the checker can hold a kernel to.
  /// That is a whole step, but for the widest wgmma: the assembler's time grows with the registers that
  /// instructions name, and a loop over them takes a quarter off it for 0.5% of their speed. Narrower ones
  /// would not hide the loop.
  MmaShape group_tile() const {
    const bool is_widest = family == MmaFamily::warpgroup && bands() * band_columns() > 224 && tile.k == 64;
    return {tile.m / groups.m, band_columns(), is_widest ? 16 : tile.k};
  }
  /// The columns of output that a tile gives, and that a band does.
  int tile_width() const { return tile.n / epilogue->halves; }
  int band_width() const { return band_columns() / epilogue->halves; }
  int stage_bytes() const { return (tile.m * bits(a.element) + tile.n * bits(b.element)) * tile.k / 8; }
};

/// The pre-pass that copies 16-bit matrices of any strides into aligned lines.
struct RepackConfig {
  int matrices = 1;
  bool has_contiguous_lines = true;
};

/// The post-pass that combines partial results, and runs an epilogue without reductions on the totals.
struct FoldConfig {
  Reduction combine = Reduction::sum;
  std::shared_ptr<const EpilogueConfig> epilogue;
};

/// Everything that a kernel's PTX depends on. Sizes, strides and addresses are launch arguments.
struct KernelConfig {
  Arch arch;
  std::variant<MatmulConfig, RepackConfig, FoldConfig> kind;

  bool operator==(const KernelConfig& other) const;
};

/// The entry's name: an identifier that differs between any two configurations.
std::string name(const KernelConfig& config);

}  // namespace warploom::kernels

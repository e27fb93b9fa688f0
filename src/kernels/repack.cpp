#include "kernels/repack.hpp"

#include <algorithm>

#include "ir/hardware.hpp"
#include "kernels/parts/global_matrix.hpp"
#include "support/integers.hpp"

namespace warploom::kernels {

using ir::Value;

namespace {

// A warp copies one cache line of each of a few lines of the matrix, two elements a lane.
constexpr int element_bytes = 2;
constexpr int piece_columns = 2 * warp_size;
constexpr int piece_rows = 4;
constexpr int warps = 8;

std::string name_of(int matrix) { return "x" + std::to_string(matrix); }

/// Gives each matrix its share of the grid, and returns the grid's size.
int64_t add_arguments(NamedArguments& arguments, std::span<const Repack> repacks) {
  int64_t blocks = 0;
  for (int index = 0; index < std::ssize(repacks); ++index) {
    const Repack& repack = repacks[index];
    const std::string name = name_of(index);
    const bool column_major = repack.source.has_nearer_rows();
    const BufferMatrix source = column_major ? repack.source.transposed() : repack.source;
    const int64_t across = ceil_div(source.columns, piece_columns);
    const int64_t pieces = across * ceil_div(source.rows, piece_rows);
    StridedMatrix::add_arguments(arguments, name, source);
    StridedMatrix::add_arguments(arguments, name + "_copy",
                                 column_major ? repack.copy.transposed() : repack.copy);
    Divisor::add_arguments(arguments, name + "_across", across);
    Divisor::add_arguments(arguments, name + "_pieces", pieces);
    arguments.add_count(name + "_begin", blocks * warps);
    arguments.add_count(name + "_count", pieces * source.batch);
    blocks += ceil_div(pieces * source.batch, warps);
  }
  return blocks;
}

void copy_piece(const Parameters& parameters, const RepackConfig& config, const std::string& name,
                Value piece) {
  ir::Builder& b = parameters.builder();
  StridedMatrix source(parameters, name);
  if (config.has_contiguous_lines) source.assume_contiguous_rows(Element::bf16);
  StridedMatrix copy(parameters, name + "_copy");
  copy.assume_contiguous_rows(Element::bf16);
  const auto [batch, in_matrix] = Divisor(parameters, name + "_pieces").divide(piece);
  const auto [down, across] = Divisor(parameters, name + "_across").divide(in_matrix);
  const Place own{batch, {down * piece_rows, across * piece_columns + b.special(ir::Special::lane) * 2}};

  std::vector<Value> pairs;
  for (int row = 0; row < piece_rows; ++row) {
    const Value left = source.load(own, {row, 0}, ir::Scalar::u16);
    pairs.push_back(b.array({left, source.load(own, {row, 1}, ir::Scalar::u16)}));
  }
  for (int row = 0; row < piece_rows; ++row) copy.store(own, {row, 0}, pairs[row]);
}

}  // namespace

Repack::Repack(const BufferMatrix& source, Workspace& workspace) : source(source) {
  const bool column_major = source.has_nearer_rows();
  const BufferMatrix lines = column_major ? source.transposed() : source;
  // Whole cache lines, so that no box of TMA straddles two.
  copy = workspace.place(source.format.element, source.batch, lines.rows, lines.columns,
                         piece_columns * element_bytes);
  if (column_major) copy = copy.transposed();
}

int64_t Repack::bytes() const { return copy.batch * copy.format.batch_stride * element_bytes; }

ir::Kernel build_kernel(const KernelConfig& kernel, const RepackConfig& config) {
  ir::Builder b(name(kernel), kernel.arch, warps * warp_size);
  b.kernel().blocks_per_multiprocessor = 8;
  NamedArguments arguments;
  Workspace unused;
  add_arguments(arguments, std::vector(config.matrices, Repack({}, unused)));
  const Parameters parameters(b, arguments);
  const Value warp = b.special(ir::Special::block) * warps + b.special(ir::Special::warp);
  grid_release(b);
  grid_wait(b);
  for (int index = 0; index < config.matrices; ++index) {
    const std::string name = name_of(index);
    const Value piece = warp - parameters[name + "_begin"];
    b.when(piece < parameters[name + "_count"], [&] { copy_piece(parameters, config, name, piece); });
  }
  return std::move(b).finish();
}

Launch repack_launch(std::span<const Repack> repacks) {
  NamedArguments arguments;
  const int64_t blocks = add_arguments(arguments, repacks);
  const bool has_contiguous_lines = std::ranges::all_of(repacks, [](const Repack& repack) {
    const MatrixFormat& format = repack.source.format;
    return (repack.source.has_nearer_rows() ? format.row_stride : format.column_stride) == 1;
  });
  return {.kernel = {sm_90a, RepackConfig{static_cast<int>(repacks.size()), has_contiguous_lines}},
          .shape = {.grid = {static_cast<uint32_t>(blocks)}, .block = {warps * warp_size}},
          .overlaps_predecessor = true,
          .arguments = std::move(arguments.values)};
}

}  // namespace warploom::kernels

#include "kernels/repack.hpp"

#include <algorithm>

#include "ir/hardware.hpp"
#include "kernels/parts/global_matrix.hpp"
#include "support/integers.hpp"

namespace warploom::kernels {

using ir::Value;

namespace {

constexpr int element_bytes = 2;
constexpr int threads = 256;
constexpr int run = 4;  ///< The elements of one store.
constexpr int runs_per_thread = 4;
constexpr int runs_per_block = threads * runs_per_thread;

std::string name_of(int matrix) { return matrix == 0 ? "x" : "y"; }

/// Gives each matrix its share of the grid, and returns the grid's size.
int64_t add_arguments(NamedArguments& arguments, std::span<const Repack> repacks) {
  int64_t blocks = 0;
  for (int index = 0; index < std::ssize(repacks); ++index) {
    const Repack& repack = repacks[index];
    const std::string name = name_of(index);
    const bool column_major = repack.copy.format.column_stride != 1;
    const BufferMatrix source = column_major ? repack.source.transposed() : repack.source;
    const int64_t runs_per_line =
        std::max(repack.copy.format.row_stride, repack.copy.format.column_stride) / run;
    StridedMatrix::add_arguments(arguments, name, source);
    arguments.add(name + "_copy", repack.copy.address);
    Divisor::add_arguments(arguments, name + "_line", runs_per_line);
    arguments.add_count(name + "_begin", blocks);
    blocks += ceil_div(source.rows * runs_per_line, runs_per_block);
    arguments.add_count(name + "_end", blocks);
  }
  return blocks;
}

void copy_block(const Parameters& parameters, const std::string& name, Value block) {
  ir::Builder& b = parameters.builder();
  const StridedMatrix source(parameters, name);
  const Divisor line(parameters, name + "_line");
  const Value first = block * runs_per_block + b.special(ir::Special::thread);
  const Value runs = b.local(ir::Type::local(ir::Type::array(ir::Scalar::u16, runs_per_thread * run)));
  const auto position_of = [&](Value index) {
    const auto [row, in_row] = line.divide(first + index * threads);
    return ir::Position{row, in_row * run};
  };
  // The padding repeats a line's last element. TMA never reads it.
  b.unrolled(runs_per_thread * run, [&](Value index) {
    ir::Position position = position_of(index / run);
    position.column = position.column + index % run;
    store(part(runs, index), load(source.address(source.clamp(position)), ir::Scalar::u16));
  });
  b.unrolled(runs_per_thread, [&](Value index) {
    const Value bytes = (first + index * threads).to(ir::Scalar::i64) * (run * element_bytes);
    b.when(source.contains(position_of(index)),
           [&] { store(parameters[name + "_copy"] + bytes, load(part(runs, index * run, run))); });
  });
}

}  // namespace

Repack repack_of(const BufferMatrix& source, int64_t workspace_offset) {
  const MatrixFormat& format = source.format;
  const bool column_major = source.has_nearer_rows();
  // Whole cache lines, so that no box of TMA straddles two.
  const int64_t pitch = round_up(column_major ? source.rows : source.columns, 128 / element_bytes);
  BufferMatrix copy = source;
  copy.address = {Buffer::workspace, workspace_offset};
  copy.format =
      column_major ? warploom::column_major(format.element, pitch) : row_major(format.element, pitch);
  return {source, copy, round_up((column_major ? source.columns : source.rows) * pitch * element_bytes, 256)};
}

ir::Kernel build_kernel(const KernelConfig& kernel, const RepackConfig& config) {
  ir::Builder b(name(kernel), kernel.arch, threads);
  b.kernel().blocks_per_multiprocessor = 6;
  NamedArguments arguments;
  add_arguments(arguments, std::vector(config.matrices, repack_of({}, 0)));
  const Parameters parameters(b, arguments);
  const Value block = b.special(ir::Special::block);
  grid_release(b);
  grid_wait(b);
  for (int index = 0; index < config.matrices; ++index) {
    const std::string name = name_of(index);
    const Value begin = parameters[name + "_begin"];
    b.when((begin <= block) & (block < parameters[name + "_end"]),
           [&] { copy_block(parameters, name, block - begin); });
  }
  return std::move(b).finish();
}

Launch repack_launch(std::span<const Repack> repacks) {
  NamedArguments arguments;
  const int64_t blocks = add_arguments(arguments, repacks);
  return {.kernel = {sm_90a, RepackConfig{static_cast<int>(repacks.size())}},
          .shape = {.grid = {static_cast<uint32_t>(blocks)}, .block = {threads}},
          .overlaps_predecessor = true,
          .arguments = std::move(arguments.values)};
}

}  // namespace warploom::kernels

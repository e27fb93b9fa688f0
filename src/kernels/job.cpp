#include "kernels/job.hpp"

#include <cstdlib>
#include <numeric>
#include <utility>

#include "formats/element.hpp"
#include "problem/matrix.hpp"
#include "support/integers.hpp"

namespace warploom::kernels {
namespace {

BufferMatrix in_buffer(Address address, int64_t rows, int64_t columns, const MatrixFormat& format,
                       int64_t batch) {
  return {address, rows, columns, format, format.batch_stride == 0 ? 1 : batch};
}

/// One of the two matrices that a pairing makes of B[n, k].
BufferMatrix half_of(BufferMatrix b, Pairing pairing, int half) {
  b.rows /= 2;
  const int64_t first_row = pairing == Pairing::halves ? half * b.rows : half;
  b.address.byte_offset = first_row * b.format.row_stride * bytes(b.format.element);
  b.format.alignment = static_cast<int>(std::gcd(b.address.byte_offset, b.format.alignment));
  if (pairing == Pairing::interleaved) b.format.row_stride *= 2;
  return b;
}

MatrixConfig output_config(const BufferMatrix& matrix, bool has_tma) {
  const Element element = matrix.format.element;
  for (const bool column_major : {false, true}) {
    // A TMA store writes whole units of 16 bytes, even past the end of a line.
    const bool has_whole_units = (column_major ? matrix.rows : matrix.columns) * bytes(element) % 16 == 0;
    if (has_tma && has_whole_units && matrix.has_aligned_lines(column_major)) return {element, column_major};
  }
  // Without stmatrix, which came with TMA, only rows are staged in pairs.
  return {element, has_tma && matrix.has_nearer_rows(), Transfer::elements};
}

}  // namespace

BufferMatrix BufferMatrix::transposed() const {
  BufferMatrix result = *this;
  std::swap(result.rows, result.columns);
  std::swap(result.format.row_stride, result.format.column_stride);
  return result;
}

bool BufferMatrix::has_nearer_rows() const { return !Matrix{rows, columns, format}.runs_along_rows(); }

bool BufferMatrix::has_aligned_lines(bool column_major, int alignment) const {
  if (column_major) return transposed().has_aligned_lines(false, alignment);
  const int64_t size = bytes(format.element);
  constexpr int64_t tma_stride_limit = int64_t{1} << 40;
  const auto is_aligned = [&](int64_t count, int64_t stride) {
    return count <= 1 ||
           (stride >= columns && stride < tma_stride_limit / size && stride * size % alignment == 0);
  };
  return format.alignment >= alignment && (columns <= 1 || format.column_stride == 1) &&
         is_aligned(rows, format.row_stride) && is_aligned(batch, format.batch_stride);
}

EpilogueJob EpilogueJob::transposed() const {
  EpilogueJob result = *this;
  std::swap(result.rows, result.columns);
  for (BufferMatrix& input : result.inputs) input = input.transposed();
  for (Output& output : result.outputs) {
    output.matrix = output.matrix.transposed();
    if (output.reduction != Reduction::none) output.keeps_rows = !output.keeps_rows;
  }
  return result;
}

std::shared_ptr<const EpilogueConfig> EpilogueJob::config(bool has_tma) const {
  EpilogueConfig result{.halves = halves, .steps = steps, .scalars = static_cast<int>(scalars.size())};
  for (const BufferMatrix& input : inputs) {
    const MatrixFormat& format = input.format;
    BufferMatrix stored = input;
    if (format.row_stride == 0) stored.rows = 1;
    const bool in_pairs = columns % 2 == 0 && stored.has_aligned_lines(false, 2 * bytes(format.element));
    MatrixConfig matrix{format.element, input.has_nearer_rows()};
    const bool is_whole = format.row_stride != 0 && format.column_stride != 0;
    if (!has_tma || !is_whole || bits(format.element) != 16 ||
        !input.has_aligned_lines(matrix.column_major)) {
      matrix = {format.element, false, Transfer::elements};
    }
    result.inputs.push_back({matrix, format.row_stride != 0, format.column_stride != 0, in_pairs});
  }
  for (const Output& output : outputs) {
    if (output.reduction == Reduction::none) {
      result.outputs.push_back({output.step, output_config(output.matrix, has_tma)});
    } else {
      const Reduction partial = output.reduction == Reduction::mean ? Reduction::sum : output.reduction;
      result.outputs.push_back(
          {output.step, {Element::f32, false, Transfer::elements}, partial, output.keeps_rows});
    }
  }
  return std::make_shared<const EpilogueConfig>(std::move(result));
}

EpilogueJob EpilogueJob::placeholder(const EpilogueConfig& config) {
  return {.inputs = std::vector<BufferMatrix>(config.inputs.size()),
          .scalars = std::vector<Argument>(config.scalars, 0.0F),
          .outputs = std::vector<Output>(config.outputs.size())};
}

Job Job::from(const Problem& problem) {
  Program program = program_of(problem);
  const int halves = program.pairing == Pairing::none ? 1 : 2;
  Job job{.a = in_buffer({Buffer::a}, problem.m, problem.k, problem.a, problem.batch),
          .b = {in_buffer({Buffer::b}, problem.k, problem.n, problem.b, problem.batch).transposed()},
          .epilogue = {problem.m, problem.n / halves, problem.batch, halves, std::move(program.steps)}};
  if (halves == 2) job.b = {half_of(job.b[0], program.pairing, 0), half_of(job.b[0], program.pairing, 1)};

  EpilogueJob& epilogue = job.epilogue;
  const auto on_grid = [&](const GridView& view) {
    const Address address = view.buffer == GridView::in_d
                                ? Address{Buffer::d, view.byte_offset}
                                : Address{Buffer::extra, view.byte_offset, view.buffer};
    return in_buffer(address, epilogue.rows, epilogue.columns, view.format, problem.batch);
  };
  for (const GridView& input : program.inputs) epilogue.inputs.push_back(on_grid(input));
  for (const ProgramScalar& scalar : program.scalars) {
    Argument& argument = epilogue.scalars.emplace_back(scalar.literal);
    if (scalar.argument) argument.emplace<LaunchScalar>(*scalar.argument);
  }
  for (const ProgramOutput& output : program.outputs) {
    epilogue.outputs.push_back({output.step, on_grid(output.view), output.reduction, output.keeps_rows});
  }
  return job;
}

BufferMatrix Workspace::place(Element element, int64_t batch, int64_t rows, int64_t columns,
                              int row_alignment) {
  const int size = warploom::bytes(element);
  MatrixFormat format = row_major(element, round_up(columns, row_alignment / size));
  format.batch_stride = rows * format.row_stride;
  const Address address{Buffer::workspace, bytes_};
  bytes_ += round_up(batch * format.batch_stride * size, 256);
  return {address, rows, columns, format, batch};
}

}  // namespace warploom::kernels

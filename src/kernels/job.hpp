#pragma once

#include <vector>

#include "kernels/plan.hpp"

namespace warploom::kernels {

/// A batch of matrices in one of a plan's buffers.
struct BufferMatrix {
  Address address{};
  int64_t rows = 1;
  int64_t columns = 1;
  MatrixFormat format;
  int64_t batch = 1;  ///< One, if every product has the same matrix.

  BufferMatrix transposed() const;
  /// Whether the next row is nearer in memory than the next column, as in a column-major matrix.
  bool has_nearer_rows() const;
  /// Whether it has contiguous lines, in that order, that start at multiples of `alignment` bytes.
  bool has_aligned_lines(bool column_major, int alignment = 16) const;
};

/// An epilogue's operands, on a grid of results.
struct EpilogueJob {
  int64_t rows = 1;
  int64_t columns = 1;
  int64_t batch = 1;
  int halves = 1;
  std::vector<Step> steps;
  std::vector<BufferMatrix> inputs;
  std::vector<Argument> scalars;

  struct Output {
    int step = 0;
    BufferMatrix matrix;
    Reduction reduction = Reduction::none;
    bool keeps_rows = true;
  };
  std::vector<Output> outputs;

  bool is_empty() const { return rows == 0 || columns == 0 || batch == 0; }
  EpilogueJob transposed() const;
  /// Outputs leave by TMA where they can, if the kernel has it.
  std::shared_ptr<const EpilogueConfig> config(bool has_tma) const;
  /// Stands for any job of that configuration, where only the kinds of the arguments matter.
  static EpilogueJob placeholder(const EpilogueConfig& config);
};

/// What one matmul kernel computes: an epilogue of A[m, k] @ transpose(B[n, k]). A is the instruction's A,
/// and may be either of the problem's operands.
struct Job {
  BufferMatrix a;
  std::vector<BufferMatrix> b;  ///< One for each half.
  EpilogueJob epilogue;
  /// K is cut into this many parts, each of which writes its own matrix of the outputs' batch.
  int64_t parts = 1;

  static Job from(const Problem& problem);
  /// The same product with the operands' roles exchanged. B may not have halves.
  Job swapped() const { return {b[0], {a}, epilogue.transposed(), parts}; }

  int64_t m() const { return epilogue.rows; }
  int64_t n() const { return epilogue.columns; }
  int64_t k() const { return a.columns; }
};

/// Deals out a plan's workspace.
class Workspace {
 public:
  /// Row-major matrices whose rows start at multiples of `row_alignment` bytes.
  BufferMatrix place(Element element, int64_t batch, int64_t rows, int64_t columns, int row_alignment);
  int64_t bytes() const { return bytes_; }

 private:
  int64_t bytes_ = 0;
};

}  // namespace warploom::kernels

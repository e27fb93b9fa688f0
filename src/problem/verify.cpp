#include "problem/verify.hpp"

#include <algorithm>
#include <mutex>

#include "problem/buffers.hpp"
#include "problem/estimate.hpp"
#include "problem/random_data.hpp"
#include "problem/reference.hpp"
#include "problem/sampling.hpp"
#include "support/integers.hpp"
#include "support/parallel.hpp"

namespace warploom {
namespace {

using LineSpan = std::span<const int64_t>;

/// Judges one product of a batch. Its rows and columns are those of the program's grid.
class Verifier {
 public:
  Verifier(const Problem& problem, const Program& program, const Operands& operands,
           const VerifyOptions& options, int64_t batch)
      : problem_(problem),
        program_(program),
        operands_(operands),
        options_(options),
        batch_(batch),
        width_(program.pairing == Pairing::none ? problem.n : problem.n / 2),
        a_(MatrixView{matrix_a(problem), static_cast<const std::byte*>(operands.a)}.slice(batch)),
        b_(MatrixView{matrix_b(problem), static_cast<const std::byte*>(operands.b)}.slice(batch)) {}

  std::optional<Mismatch> run() {
    const Lines all_rows = lines_between(0, problem_.m);
    const Lines all_columns = lines_between(0, width_);
    if (options_.is_in_full(problem_)) {
      compare(all_rows, all_columns);
      return first_;
    }
    const auto sample = [this](int64_t count, int64_t spacing) {
      return sample_of_lines(count, spacing, random_bits(options_.seed, batch_ * 256 + spacing));
    };
    compare(sample(problem_.m, 64), sample(width_, 16));
    for (const ProgramOutput& output : program_.outputs) {
      if (output.reduction == Reduction::none) {
        const MatrixView d = view_of(output.view);
        compare(problem_.epilogue ? rows_with_nan(d)
                                  : rows_failing_projection(a_, b_, d, options_.exact, options_.seed),
                all_columns);
      } else if (output.keeps_rows) {
        compare(sample(problem_.m, 64), all_columns);
      } else {
        compare(all_rows, sample(width_, 64));
      }
    }
    return first_;
  }

 private:
  /// For each output, the reduction of each line that it keeps.
  using Reductions = std::vector<std::vector<ReductionEstimate>>;

  /// Compares the elements where `rows` and `columns` cross, and the reductions that those hold whole.
  void compare(const Lines& rows, const Lines& columns) {
    if (rows.empty()) return;
    constexpr int64_t tile = reference_tile_size;
    const auto part = [](const Lines& lines, int64_t first) {
      return LineSpan(lines).subspan(first, std::min(int64_t{tile}, std::ssize(lines) - first));
    };
    const int64_t column_tiles = ceil_div(std::ssize(columns), tile);
    Reductions totals = empty_reductions(rows, columns);
    parallel_for(ceil_div(std::ssize(rows), tile) * column_tiles, [&](int64_t task) {
      const int64_t first_row = task / column_tiles * tile;
      const int64_t first_column = task % column_tiles * tile;
      if (!could_be_first(rows[first_row])) return;
      const Reductions parts = compare_tile(part(rows, first_row), part(columns, first_column));
      const std::scoped_lock lock(mutex_);
      for (size_t i = 0; i < parts.size(); ++i) {
        const ProgramOutput& output = program_.outputs[i];
        const int64_t first = output.keeps_rows ? first_row : first_column;
        for (size_t line = 0; line < parts[i].size(); ++line)
          totals[i][first + line].merge(output.reduction, parts[i][line]);
      }
    });
    // After a mismatch, tiles were skipped.
    for (size_t i = 0; i < totals.size() && !first_; ++i) {
      const ProgramOutput& output = program_.outputs[i];
      if (output.keeps_rows ? std::ssize(columns) < width_ : std::ssize(rows) < problem_.m) continue;
      for (size_t line = 0; line < totals[i].size(); ++line) {
        const int64_t row = output.keeps_rows ? rows[line] : 0;
        const int64_t column = output.keeps_rows ? 0 : columns[line];
        judge(output, row, column, totals[i][line].result(output.reduction),
              view_of(output.view).at(row, column));
      }
    }
  }

  Reductions empty_reductions(LineSpan rows, LineSpan columns) const {
    Reductions reductions;
    for (const ProgramOutput& output : program_.outputs) {
      reductions.emplace_back(output.reduction == Reduction::none ? 0
                              : output.keeps_rows                 ? rows.size()
                                                                  : columns.size());
    }
    return reductions;
  }

  Reductions compare_tile(LineSpan rows, LineSpan columns) {
    const int sides = program_.pairing == Pairing::none ? 1 : 2;
    Lines product_columns;
    for (int side = 0; side < sides; ++side) {
      for (const int64_t column : columns) product_columns.push_back(product_column(column, side));
    }
    const ReferenceTile sums(a_, b_.transposed(), rows, product_columns, !options_.exact);
    Reductions reductions = empty_reductions(rows, columns);
    std::vector<std::vector<Estimate>> values(program_.steps.size(), std::vector<Estimate>(columns.size()));
    for (size_t i = 0; i < rows.size(); ++i) {
      evaluate_row(sums, i, rows[i], columns, values);
      for (size_t index = 0; index < program_.outputs.size(); ++index) {
        const ProgramOutput& output = program_.outputs[index];
        const std::vector<Estimate>& expected = values[output.step];
        if (output.reduction != Reduction::none) {
          for (size_t j = 0; j < columns.size(); ++j)
            reductions[index][output.keeps_rows ? i : j].add(output.reduction, expected[j]);
          continue;
        }
        const std::vector<double> found = read_row(output.view, rows[i], columns);
        for (size_t j = 0; j < columns.size(); ++j) judge(output, rows[i], columns[j], expected[j], found[j]);
      }
    }
    return reductions;
  }

  /// Every step's values along `row`, which is row `i` of `sums`.
  void evaluate_row(const ReferenceTile& sums, size_t i, int64_t row, LineSpan columns,
                    std::vector<std::vector<Estimate>>& values) const {
    for (size_t index = 0; index < program_.steps.size(); ++index) {
      const auto [function, x, y] = program_.steps[index];
      std::vector<Estimate>& result = values[index];
      if (function == Function::scalar) {
        const ProgramScalar& scalar = program_.scalars[x];
        std::ranges::fill(result,
                          Estimate{scalar.argument ? operands_.scalars[*scalar.argument] : scalar.literal});
      } else if (function == Function::input) {
        std::ranges::transform(read_row(program_.inputs[x], row, columns), result.begin(),
                               [](double value) { return Estimate{value}; });
      } else if (function == Function::sum) {
        for (size_t j = 0, column = x * result.size(); j < result.size(); ++j, ++column) {
          result[j] =
              estimate_sum(sums.sum(i, column), problem_.k, options_.exact ? 0 : sums.magnitude(i, column));
        }
      } else {
        for (size_t j = 0; j < result.size(); ++j)
          result[j] = estimate_step(function, values[x][j], values[y][j]);
      }
    }
  }

  void judge(const ProgramOutput& output, int64_t row, int64_t column, const Estimate& expected,
             double found) {
    if (admits(expected, found, output.view.format.element)) return;
    const size_t buffer = buffer_of(output.view);
    // An output with a view for each side of a pair has the product's own columns.
    const auto is_same_buffer = [&](const ProgramOutput& other) {
      return other.view.buffer == output.view.buffer;
    };
    if (std::ranges::count_if(program_.outputs, is_same_buffer) > 1)
      column = product_column(column, output.view.byte_offset != 0 ? 1 : 0);
    const std::scoped_lock lock(mutex_);
    if (!first_ ||
        std::tuple(row, buffer, column) < std::tuple(first_->row, first_->buffer, first_->column)) {
      first_ = {buffer, batch_, row, column, found, expected.value, expected.error};
    }
  }

  bool could_be_first(int64_t row) {
    const std::scoped_lock lock(mutex_);
    return !first_ || row <= first_->row;
  }

  int64_t product_column(int64_t column, int side) const {
    return program_.pairing == Pairing::interleaved ? 2 * column + side : side * width_ + column;
  }

  static size_t buffer_of(const GridView& view) {
    return view.buffer == GridView::in_d ? buffer_d : first_extra_buffer + view.buffer;
  }

  MatrixView view_of(const GridView& view) const {
    const auto* data =
        static_cast<const std::byte*>(address_of(operands_, buffer_of(view))) + view.byte_offset;
    return MatrixView{{problem_.m, width_, view.format}, data}.slice(batch_);
  }

  std::vector<double> read_row(const GridView& view, int64_t row, LineSpan columns) const {
    std::vector<double> values(columns.size());
    view_of(view).transposed().decode_tile(columns, row, 1, values.data(), 0);
    return values;
  }

  const Problem& problem_;
  const Program& program_;
  const Operands& operands_;
  const VerifyOptions& options_;
  int64_t batch_;
  int64_t width_;
  MatrixView a_;
  MatrixView b_;
  std::mutex mutex_;
  std::optional<Mismatch> first_;
};

}  // namespace

std::optional<Mismatch> verify(const Problem& problem, const Operands& operands,
                               const VerifyOptions& options) {
  if (problem.m == 0 || problem.n == 0) return std::nullopt;
  const Program program = program_of(problem);
  for (int64_t batch = 0; batch < problem.batch; ++batch) {
    if (auto mismatch = Verifier(problem, program, operands, options, batch).run()) return mismatch;
  }
  return std::nullopt;
}

}  // namespace warploom

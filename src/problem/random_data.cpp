#include "problem/random_data.hpp"

#include <algorithm>
#include <array>

#include "support/integers.hpp"
#include "support/parallel.hpp"

namespace warploom {
namespace {

/// Sets each element to `value(random bits, row, column)`, in the order of memory.
template <typename Value>
void fill(GuardedMatrix& target, uint64_t seed, Value value) {
  const Matrix& matrix = target.matrix();
  if (matrix.empty()) return;
  constexpr int64_t run_length = 1024;
  const bool along_row = matrix.runs_along_rows();
  const int64_t line_length = along_row ? matrix.columns : matrix.rows;
  const int64_t runs_per_line = ceil_div(line_length, run_length);
  const int64_t lines = along_row ? matrix.rows : matrix.columns;
  const int64_t runs = matrix.batch * lines * runs_per_line;
  // Where elements share an address, the last writer must be the same each time.
  const int64_t runs_per_task = matrix.overlaps_itself() ? runs : 1024;

  parallel_for(ceil_div(runs, runs_per_task), [&](int64_t task) {
    std::array<float, run_length> values{};
    for (int64_t run = task * runs_per_task; run < std::min(runs, (task + 1) * runs_per_task); ++run) {
      const int64_t batch = run / runs_per_line / lines;
      const uint64_t stream = random_bits(seed, batch);
      const int64_t line = run / runs_per_line % lines;
      const int64_t first = run % runs_per_line * run_length;
      const int64_t count = std::min(run_length, line_length - first);
      for (int64_t i = 0; i < count; ++i) {
        const int64_t row = along_row ? line : first + i;
        const int64_t column = along_row ? first + i : line;
        values[i] = value(random_bits(stream, row << 32 | column), row, column);
      }
      target.store_run(batch, along_row ? line : first, along_row ? first : line, along_row,
                       std::span(values).first(count));
    }
  });
}

/// The sum of four uniform values.
float nearly_normal(uint64_t bits) {
  const auto sum =
      static_cast<int>((bits & 0xffff) + (bits >> 16 & 0xffff) + (bits >> 32 & 0xffff) + (bits >> 48));
  constexpr float deviation = 37837.227F;  // 65536 * sqrt(4 / 12)
  return static_cast<float>(sum - 2 * 0xffff) * (1 / deviation);
}

/// One of -2, -1, 1 and 2 with probability `density`, else zero; times a scale that differs between
/// neighbouring lines.
float scaled_integer(uint64_t bits, double density, int64_t line) {
  static constexpr std::array<float, 4> integers{-2, -1, 1, 2};
  static constexpr std::array<float, 3> scales{0.5, 1, 2};
  return static_cast<double>(static_cast<uint32_t>(bits >> 32)) < density * 0x1p32
             ? integers[bits & 3] * scales[line % 3]
             : 0;
}

}  // namespace

void fill_normal(GuardedMatrix& matrix, uint64_t seed) {
  fill(matrix, seed, [](uint64_t bits, int64_t /*row*/, int64_t /*column*/) { return nearly_normal(bits); });
}

void fill_exact(GuardedMatrix& a, GuardedMatrix& b, uint64_t seed) {
  const int64_t m = a.matrix().rows;
  const int64_t n = b.matrix().columns;
  const int64_t k = a.matrix().columns;
  if (k == 0) return;
  // 128 products have a deviation of 28, and bf16 holds every integer up to 256. With few lines it matters
  // more that each k is met: by 16 of them, on average.
  const double density = std::max(128.0 / k, 16.0 / std::max<int64_t>({m, n, 1}));
  const double a_density = m >= n ? density : 1;
  const double b_density = m >= n ? 1 : density;
  fill(a, random_bits(seed, 0),
       [=](uint64_t bits, int64_t row, int64_t /*column*/) { return scaled_integer(bits, a_density, row); });
  fill(b, random_bits(seed, 1), [=](uint64_t bits, int64_t /*row*/, int64_t column) {
    return scaled_integer(bits, b_density, column);
  });
}

}  // namespace warploom

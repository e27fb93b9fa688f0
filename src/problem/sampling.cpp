#include "problem/sampling.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "formats/codec.hpp"
#include "problem/random_data.hpp"
#include "problem/reference.hpp"
#include "support/integers.hpp"
#include "support/parallel.hpp"

namespace warploom {
namespace {

/// A vector, and a bound on the sum of the magnitudes of the terms that made each of its elements.
struct Projection {
  std::vector<double> values;
  std::vector<double> magnitudes;
};

Projection multiply(const MatrixView& matrix, const Projection& vector, bool with_magnitudes) {
  Projection product{std::vector<double>(matrix.rows), std::vector<double>(matrix.rows)};
  constexpr int64_t height = 24;
  constexpr int64_t width = 128;
  parallel_for(ceil_div(matrix.rows, height), [&](int64_t task) {
    const Lines rows = lines_between(task * height, std::min(matrix.rows, (task + 1) * height));
    std::vector<double> block(height * width);
    double values[height] = {};
    double magnitudes[height] = {};
    for (int64_t first = 0; first < matrix.columns; first += width) {
      const int64_t count = std::min(width, matrix.columns - first);
      const auto add = [&](double(&sums)[height], const std::vector<double>& factors) {
        for (int64_t j = 0; j < count; ++j) {
          for (int64_t i = 0; i < height; ++i) sums[i] += block[j * height + i] * factors[first + j];
        }
      };
      matrix.decode_tile(rows, first, count, block.data(), height);
      add(values, vector.values);
      if (!with_magnitudes) continue;
      to_term_magnitudes(matrix.format.element, block);
      add(magnitudes, vector.magnitudes);
    }
    std::copy_n(values, rows.size(), &product.values[rows.front()]);
    std::copy_n(magnitudes, rows.size(), &product.magnitudes[rows.front()]);
  });
  return product;
}

}  // namespace

Lines lines_between(int64_t first, int64_t end) {
  Lines lines(end - first);
  std::iota(lines.begin(), lines.end(), first);
  return lines;
}

Lines sample_of_lines(int64_t count, int64_t spacing, uint64_t seed) {
  constexpr int64_t edge = 8;
  if (count <= 2 * edge) return lines_between(0, count);
  Lines lines = lines_between(0, edge);
  for (int64_t first = edge; first < count - edge; first += spacing) {
    lines.push_back(first +
                    static_cast<int64_t>(random_bits(seed, first) % std::min(spacing, count - edge - first)));
  }
  for (int64_t line = count - edge; line < count; ++line) lines.push_back(line);
  return lines;
}

Lines rows_failing_projection(const MatrixView& a, const MatrixView& b, const MatrixView& d, bool exact,
                              uint64_t seed) {
  Projection x;
  for (int64_t column = 0; column < d.columns; ++column) {
    const uint64_t bits = random_bits(seed, column);
    x.magnitudes.push_back(static_cast<double>(1024 + (bits >> 54)));
    x.values.push_back((bits & 1) != 0 ? x.magnitudes.back() : -x.magnitudes.back());
  }
  const Projection found = multiply(d, x, !exact);
  const Projection expected = multiply(a, multiply(b, x, !exact), !exact);
  Lines rows;
  for (int64_t row = 0; row < d.rows; ++row) {
    const double tolerance = summation_error(a.columns, expected.magnitudes[row]) +
                             found.magnitudes[row] * spacing(d.format.element, 1) / 2;
    const double error = std::abs(found.values[row] - expected.values[row]);
    if (!std::isfinite(error) || error > tolerance) rows.push_back(row);
  }
  return rows;
}

Lines rows_with_nan(const MatrixView& matrix) {
  const Projection sums = multiply(matrix, {.values = std::vector<double>(matrix.columns, 1)}, false);
  Lines rows;
  for (int64_t row = 0; row < matrix.rows; ++row) {
    if (std::isnan(sums.values[row])) rows.push_back(row);
  }
  return rows;
}

}  // namespace warploom

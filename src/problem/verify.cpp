#include "problem/verify.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numeric>

#include "formats/codec.hpp"
#include "problem/random_data.hpp"
#include "problem/reference.hpp"
#include "support/integers.hpp"
#include "support/parallel.hpp"

namespace warploom {
namespace {

using Lines = std::vector<int64_t>;
constexpr int64_t tile = reference_tile_size;

Lines lines_between(int64_t first, int64_t end) {
  Lines lines(end - first);
  std::iota(lines.begin(), lines.end(), first);
  return lines;
}

void sort_and_merge(Lines& lines) {
  std::ranges::sort(lines);
  lines.erase(std::unique(lines.begin(), lines.end()), lines.end());
}

/// The first and last few lines, where tiles are cut, and random ones between.
Lines sample_of_lines(int64_t count, uint64_t seed) {
  if (count <= 2 * tile) return lines_between(0, count);
  Lines lines;
  for (int64_t i = 0; i < 16; ++i) lines.insert(lines.end(), {i, count - 1 - i});
  while (std::ssize(lines) < 2 * tile)
    lines.push_back(static_cast<int64_t>(random_bits(seed, lines.size()) % count));
  sort_and_merge(lines);
  return lines;
}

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

class Verifier {
 public:
  Verifier(const MatrixView& a, const MatrixView& b, const MatrixView& d, const VerifyOptions& options)
      : a_(a), b_(b), d_(d), options_(options) {}

  /// Compares the elements where ascending `rows` and `columns` cross, and keeps the first that is wrong.
  void compare(const Lines& rows, const Lines& columns) {
    const int64_t column_tiles = ceil_div(std::ssize(columns), tile);
    const auto part = [](const Lines& lines, int64_t index) {
      return std::span(lines).subspan(index * tile, std::min(tile, std::ssize(lines) - index * tile));
    };
    parallel_for(ceil_div(std::ssize(rows), tile) * column_tiles, [&](int64_t task) {
      const auto tile_rows = part(rows, task / column_tiles);
      const auto tile_columns = part(columns, task % column_tiles);
      if (!could_be_first(tile_rows.front(), tile_columns.front())) return;
      if (const auto mismatch = compare_tile(tile_rows, tile_columns)) keep_if_first(*mismatch);
    });
  }

  /// The rows in which D x differs from A (B x), for a random x, by more than the elements' errors add up to.
  /// With exact data, a row that is merely rounded is among them: only `compare` condemns.
  Lines suspect_rows() const {
    Projection x;
    for (int64_t column = 0; column < d_.columns; ++column) {
      const uint64_t bits = random_bits(random_bits(options_.seed, 2), column);
      x.magnitudes.push_back(static_cast<double>(1024 + (bits >> 54)));
      x.values.push_back((bits & 1) != 0 ? x.magnitudes.back() : -x.magnitudes.back());
    }
    const bool rounds = !options_.exact;
    const Projection found = multiply(d_, x, rounds);
    const Projection expected = multiply(a_, multiply(b_, x, rounds), rounds);
    Lines rows;
    for (int64_t row = 0; row < d_.rows; ++row) {
      const double tolerance = summation_error(a_.columns, expected.magnitudes[row]) +
                               found.magnitudes[row] * spacing(d_.format.element, 1) / 2;
      const double error = std::abs(found.values[row] - expected.values[row]);
      if (!std::isfinite(error) || error > tolerance) rows.push_back(row);
    }
    return rows;
  }

  const std::optional<Mismatch>& first_mismatch() const { return first_; }

 private:
  bool could_be_first(int64_t row, int64_t column) {
    const std::scoped_lock lock(mutex_);
    return precedes_first(row, column);
  }

  void keep_if_first(const Mismatch& mismatch) {
    const std::scoped_lock lock(mutex_);
    if (precedes_first(mismatch.row, mismatch.column)) first_ = mismatch;
  }

  bool precedes_first(int64_t row, int64_t column) const {
    return !first_ || std::pair(row, column) < std::pair(first_->row, first_->column);
  }

  std::optional<Mismatch> compare_tile(std::span<const int64_t> rows,
                                       std::span<const int64_t> columns) const {
    const ReferenceTile reference(a_, b_.transposed(), rows, columns, !options_.exact);
    std::vector<double> found(columns.size());
    for (size_t i = 0; i < rows.size(); ++i) {
      d_.transposed().decode_tile(columns, rows[i], 1, found.data(), 0);
      for (size_t j = 0; j < columns.size(); ++j) {
        const double magnitude = options_.exact ? 0 : reference.magnitude(i, j);
        const Mismatch element{rows[i], columns[j], found[j], reference.sum(i, j),
                               summation_error(a_.columns, magnitude)};
        if (!is_right(element, magnitude)) return element;
      }
    }
    return std::nullopt;
  }

  bool is_right(const Mismatch& element, double magnitude) const {
    const auto [row, column, found, expected, tolerance] = element;
    if (std::isnan(expected)) return std::isnan(found);
    if (std::isinf(expected)) return found == expected;
    if (std::abs(found - expected) <= tolerance) return true;
    // A partial sum may have left f32's range, though the whole is inside it.
    if (!std::isfinite(found) && magnitude > largest_finite(Element::f32)) return true;
    // Rounding is monotonic, so the ends of the interval round to the least and the greatest right result.
    const Element format = d_.format.element;
    return decode(format, encode(format, expected - tolerance)) <= found &&
           found <= decode(format, encode(format, expected + tolerance));
  }

  MatrixView a_;
  MatrixView b_;
  MatrixView d_;
  VerifyOptions options_;
  std::mutex mutex_;
  std::optional<Mismatch> first_;
};

}  // namespace

std::optional<Mismatch> verify(const MatrixView& a, const MatrixView& b, const MatrixView& d,
                               const VerifyOptions& options) {
  if (d.empty()) return std::nullopt;
  Verifier verifier(a, b, d, options);
  if (options.is_in_full(d.rows, d.columns, a.columns)) {
    verifier.compare(lines_between(0, d.rows), lines_between(0, d.columns));
  } else {
    verifier.compare(sample_of_lines(d.rows, random_bits(options.seed, 0)),
                     sample_of_lines(d.columns, random_bits(options.seed, 1)));
    verifier.compare(verifier.suspect_rows(), lines_between(0, d.columns));
  }
  return verifier.first_mismatch();
}

}  // namespace warploom

#include "problem/reference.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "formats/element.hpp"
#include "support/integers.hpp"

#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__SANITIZE_THREAD__)
#define WARPLOOM_ALSO_FOR_AVX2 __attribute__((target_clones("avx2", "default")))
#else
#define WARPLOOM_ALSO_FOR_AVX2
#endif

namespace warploom {
namespace {

constexpr int64_t block_rows = 4;
constexpr int64_t block_columns = 8;
constexpr int64_t depth_step = 128;

using Lanes = double __attribute__((vector_size(4 * sizeof(double))));

/// A stretch of k for some lines of an operand: `values[k * pitch + line]`.
struct Panel {
  int64_t lines;
  /// Whole blocks, and no power of two, at which the steps of k would share a few cache sets.
  int64_t pitch = round_up(lines, 2 * block_columns) + block_columns;
  std::vector<double> values;

  Panel(int64_t lines, int64_t depth) : lines(lines), values(pitch * depth) {}
};

/// Adds the product of two panels to `sums`, whose pitch is `b`'s, a block of registers at a time.
WARPLOOM_ALSO_FOR_AVX2 void accumulate(const Panel& a, const Panel& b, int64_t depth, double* sums) {
  for (int64_t column = 0; column < b.lines; column += block_columns) {
    for (int64_t row = 0; row < a.lines; row += block_rows) {
      Lanes left[block_rows];
      Lanes right[block_rows];
      double* corner = sums + row * b.pitch + column;
#pragma GCC unroll 4
      for (int i = 0; i < block_rows; ++i) {
        std::memcpy(&left[i], corner + i * b.pitch, sizeof(Lanes));
        std::memcpy(&right[i], corner + i * b.pitch + 4, sizeof(Lanes));
      }
      for (int64_t k = 0; k < depth; ++k) {
        Lanes b_left;
        Lanes b_right;
        std::memcpy(&b_left, &b.values[k * b.pitch + column], sizeof(Lanes));
        std::memcpy(&b_right, &b.values[k * b.pitch + column + 4], sizeof(Lanes));
#pragma GCC unroll 4
        for (int i = 0; i < block_rows; ++i) {
          left[i] += a.values[k * a.pitch + row + i] * b_left;
          right[i] += a.values[k * a.pitch + row + i] * b_right;
        }
      }
#pragma GCC unroll 4
      for (int i = 0; i < block_rows; ++i) {
        std::memcpy(corner + i * b.pitch, &left[i], sizeof(Lanes));
        std::memcpy(corner + i * b.pitch + 4, &right[i], sizeof(Lanes));
      }
    }
  }
}

}  // namespace

void to_term_magnitudes(Element element, std::span<double> values) {
  const double least_normal = info(element).is_float() ? std::ldexp(1.0, 1 - info(element).bias()) : 0;
  for (double& value : values) value = value == 0 ? 0 : std::max(std::abs(value), least_normal);
}

ReferenceTile::ReferenceTile(const MatrixView& a, const MatrixView& b_transposed,
                             std::span<const int64_t> rows, std::span<const int64_t> columns,
                             bool with_magnitudes) {
  Panel a_panel(std::ssize(rows), std::min(a.columns, depth_step));
  Panel b_panel(std::ssize(columns), std::min(a.columns, depth_step));
  pitch_ = b_panel.pitch;
  sums_.resize(round_up(a_panel.lines, block_rows) * pitch_);
  if (with_magnitudes) magnitudes_.resize(sums_.size());

  for (int64_t first = 0; first < a.columns; first += depth_step) {
    const int64_t depth = std::min(depth_step, a.columns - first);
    a.decode_tile(rows, first, depth, a_panel.values.data(), a_panel.pitch);
    b_transposed.decode_tile(columns, first, depth, b_panel.values.data(), b_panel.pitch);
    accumulate(a_panel, b_panel, depth, sums_.data());
    if (!with_magnitudes) continue;
    to_term_magnitudes(a.format.element, a_panel.values);
    to_term_magnitudes(b_transposed.format.element, b_panel.values);
    accumulate(a_panel, b_panel, depth, magnitudes_.data());
  }
}

}  // namespace warploom

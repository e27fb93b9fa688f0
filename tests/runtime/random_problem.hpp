#pragma once

#include <fmt/core.h>

#include <cstdlib>
#include <random>
#include <string>

#include "formats/element.hpp"
#include "support/integers.hpp"
#include "warploom/problem.hpp"

namespace warploom {

/// How many times its usual number of cases a property test runs: WARPLOOM_TEST_SCALE, or 1.
inline int test_scale() {
  const char* scale = std::getenv("WARPLOOM_TEST_SCALE");
  return scale != nullptr ? std::stoi(scale) : 1;
}

inline Problem dense_problem(int64_t m, int64_t n, int64_t k, Element element = Element::bf16) {
  return {m, n, k, row_major(element, k), column_major(element, k), row_major(element, n)};
}

inline std::string to_string(const Problem& problem) {
  std::string text = fmt::format("{} x {} x {}", problem.m, problem.n, problem.k);
  for (const MatrixFormat& format : {problem.a, problem.b, problem.d}) {
    text += fmt::format(", {{{}, {}, {}, {}}}", name(format.element), format.row_stride, format.column_stride,
                        format.alignment);
  }
  return text;
}

/// Seeded problems that favour what goes wrong: sizes beside a tile's edge, and awkward memory.
class RandomProblems {
 public:
  explicit RandomProblems(uint64_t seed) : random_(seed) {}

  Problem next(int64_t largest_size) {
    Problem problem{.m = size(largest_size), .n = size(largest_size), .k = size(largest_size)};
    const Element input = below(2) == 0 ? Element::bf16 : Element::f16;
    const Element outputs[] = {input, input, Element::f32,
                               input == Element::f16 ? Element::bf16 : Element::f16};
    // Half are as frameworks allocate them, or the quickest kernels would seldom be met.
    const bool aligned = below(2) == 0;
    problem.a = format(input, problem.m, problem.k, aligned, true);
    problem.b = format(input, problem.k, problem.n, aligned, true);
    problem.d = format(outputs[below(4)], problem.m, problem.n, aligned, false);
    return problem;
  }

  /// The standard's distributions differ between libraries, and its engines do not.
  int64_t below(int64_t end) { return static_cast<int64_t>(random_() % end); }

 private:
  int64_t size(int64_t largest) {
    const int64_t kind = below(24);
    if (kind == 0) return 0;
    if (kind < 5) return 1 + below(9);
    if (kind < 14) return 64 * (1 + below(largest / 64)) + below(3) - 1;
    return 1 + below(largest);
  }

  MatrixFormat format(Element element, int64_t rows, int64_t columns, bool aligned, bool is_input) {
    const bool by_columns = below(2) == 0;
    const int64_t length = by_columns ? rows : columns;
    int64_t inner = 1;
    int64_t outer = round_up(length, 8) + 8 * below(3);
    int alignment = 16;
    switch (aligned ? 0 : below(9)) {
      case 0: break;
      case 1: outer = length; break;
      case 2: outer = length + below(8); break;
      case 3: alignment = std::max(bytes(element), 2 << below(3)); break;
      case 4: outer = -outer; break;
      case 5: inner = -1; break;
      case 6: inner = 2, outer *= 2; break;
      case 7: outer = is_input ? 0 : length; break;
      default: outer = length + 1, alignment = bytes(element); break;
    }
    return {element, by_columns ? inner : outer, by_columns ? outer : inner, alignment};
  }

  std::mt19937_64 random_;
};

}  // namespace warploom

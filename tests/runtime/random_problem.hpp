#pragma once

#include <fmt/core.h>

#include <cstdlib>
#include <random>
#include <string>

#include "formats/element.hpp"
#include "problem/buffers.hpp"
#include "problem/epilogue_tree.hpp"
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
  std::string text = fmt::format("{} of {} x {} x {}: {}", problem.batch, problem.m, problem.n, problem.k,
                                 problem.epilogue.text());
  for (const auto& [operand, matrix, is_output] : buffers_of(problem)) {
    const MatrixFormat& format = matrix.format;
    text += fmt::format("\n  {} {} x {} x {} {}, strides {} {} {}, aligned to {}", operand, matrix.batch,
                        matrix.rows, matrix.columns, name(format.element), format.batch_stride,
                        format.row_stride, format.column_stride, format.alignment);
  }
  return text;
}

/// An operand's name tells its kind by its first letter: row, column, matrix, scalar, or one element.
inline constexpr const char* sample_epilogues[] = {
    "acc + r",
    "gelu(0.5 * acc + r) + m",
    "s * acc + s2 * m",
    "relu(acc * c - r) / (1 + abs(m))",
    "clamp(gelu_tanh(acc) + e, -2, 3)",
    "tanh(acc / 8) * sigmoid(m) + exp(-abs(acc))",
    "swiglu(acc)",
    "geglu(acc + r) * c + m",
    "x = acc + r; g = min(even(x), 7); g * sigmoid(1.702 * g) * (clamp(odd(x), -7, 7) + 1)",
    "out pre = acc + r; silu(pre)",
    "out pre = acc * c + m; swiglu(pre)",
    "out pre = acc + m; swiglu_interleaved(pre)",
    "d = acc + m; out squares = row_sum(d * d)",
    "out sums = col_sum(acc); out peaks = row_max(abs(acc)); acc",
    "d = swiglu(acc); out means = row_mean(acc); out least = col_min(d)",
    "out means = col_mean(acc + c); geglu_interleaved(acc)",
    "row_min(acc * r)",
};

/// Seeded problems that favour what goes wrong: sizes beside a tile's edge, and awkward memory.
class RandomProblems {
 public:
  explicit RandomProblems(uint64_t seed) : random_(seed) {}

  /// A quarter are batches.
  Problem next(int64_t largest_size, const char* epilogue = nullptr) {
    Problem problem{.m = size(largest_size), .n = size(largest_size), .k = size(largest_size)};
    batch_ = problem.batch = below(4) == 0 ? 2 + below(2) : 1;
    if (epilogue != nullptr) {
      problem.epilogue = Epilogue(epilogue);
      problem.m = std::max<int64_t>(problem.m, 1);
      problem.n = std::max<int64_t>(problem.n, 1);
      if (problem.epilogue.tree().pairing != Pairing::none)
        problem.n = round_up(problem.n, below(2) == 0 ? 2 : 16);
    }
    input_ = below(2) == 0 ? Element::bf16 : Element::f16;
    // Half are as frameworks allocate them, or the quickest kernels would seldom be met.
    aligned_ = below(2) == 0;
    problem.a = format(input_, problem.m, problem.k, true);
    problem.b = format(input_, problem.k, problem.n, true);
    problem.d = format(any_element(), d_sizes(problem).rows, d_sizes(problem).columns, false);
    for (const std::string& name : problem.epilogue.operand_names()) add_operand(problem, name);
    for (const std::string& name : problem.epilogue.output_names()) {
      problem.outputs.push_back(array(name, output_shape(problem, name), false));
    }
    return problem;
  }

  const char* any_epilogue() { return sample_epilogues[below(std::ssize(sample_epilogues))]; }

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

  Element any_element() {
    const Element elements[] = {input_, input_, Element::f32,
                                input_ == Element::f16 ? Element::bf16 : Element::f16};
    return elements[below(4)];
  }

  void add_operand(Problem& problem, const std::string& name) {
    if (name[0] == 's') return problem.scalars.push_back(name);
    const int64_t width = operand_width(problem, name);
    std::vector<int64_t> shape;
    if (name[0] == 'r') shape = {width};
    if (name[0] == 'c') shape = {problem.m, 1};
    if (name[0] == 'm') shape = {problem.batch, problem.m, width};
    problem.inputs.push_back(array(name, shape, true));
  }

  ArrayFormat array(const std::string& name, const std::vector<int64_t>& shape, bool is_input) {
    const size_t rank = shape.size();
    const MatrixFormat layout =
        format(any_element(), rank > 1 ? shape[rank - 2] : 1, rank > 0 ? shape.back() : 1, is_input);
    const std::vector<int64_t> strides{layout.batch_stride, layout.row_stride, layout.column_stride};
    if (rank < 2 && aligned_) return {name, layout.element, shape};
    return {name,
            layout.element,
            shape,
            {strides.end() - static_cast<int64_t>(rank), strides.end()},
            layout.alignment};
  }

  MatrixFormat format(Element element, int64_t rows, int64_t columns, bool is_input) {
    const bool by_columns = below(2) == 0;
    const int64_t length = by_columns ? rows : columns;
    int64_t inner = 1;
    int64_t outer = round_up(length, 8) + 8 * below(3);
    int alignment = 16;
    switch (aligned_ ? 0 : below(9)) {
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
    const int64_t extent = std::abs(outer) * (by_columns ? columns : rows) + std::abs(inner) * length;
    const bool is_shared = batch_ == 1 || (is_input && below(3) == 0);
    const int64_t batch_stride = is_shared ? 0 : aligned_ ? round_up(extent, 8) : extent;
    return {element, by_columns ? inner : outer, by_columns ? outer : inner, alignment, batch_stride};
  }

  std::mt19937_64 random_;
  int64_t batch_ = 1;
  Element input_ = Element::bf16;
  bool aligned_ = true;
};

}  // namespace warploom

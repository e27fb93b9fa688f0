#include "problem/buffers.hpp"

#include <algorithm>
#include <array>

#include "problem/epilogue_tree.hpp"
#include "support/fail.hpp"

namespace warploom {
namespace {

using Tree = Epilogue::Tree;

MatrixSizes sizes_of(const Problem& problem, const Tree::Output& output) {
  const bool is_paired = problem.epilogue.tree().nodes[output.node].width == Tree::Width::pair;
  const int64_t width = is_paired ? problem.n / 2 : problem.n;
  if (output.reduction == Reduction::none) return {problem.m, width};
  return output.keeps_rows ? MatrixSizes{problem.m, 1} : MatrixSizes{1, width};
}

const Tree::Output& output_named(const Problem& problem, std::string_view name) {
  const Tree& tree = problem.epilogue.tree();
  const auto found = std::ranges::find(tree.output_names, name);
  if (found == tree.output_names.end()) fail("the epilogue has no output called '{}'", name);
  return tree.outputs[1 + (found - tree.output_names.begin())];
}

std::vector<int64_t> strides_of(const ArrayFormat& array) {
  const size_t rank = array.shape.size();
  if (rank > 3 ||
      std::ranges::any_of(array.shape, [](int64_t size) { return size < 0 || size > INT32_MAX; })) {
    fail("an epilogue's array has at most 3 sizes, each from 0 to 2^31 - 1, but {} is {}", array.name,
         describe_shape(array.shape));
  }
  if (!array.strides.empty() && array.strides.size() != rank) {
    fail("{} has {} sizes and {} strides", array.name, rank, array.strides.size());
  }
  if (!array.strides.empty()) return array.strides;
  std::vector<int64_t> strides(rank, 1);
  for (size_t axis = rank; axis-- > 1;) strides[axis - 1] = strides[axis] * array.shape[axis];
  return strides;
}

/// Batch, rows and columns.
using Axes = std::array<int64_t, 3>;

Matrix matrix_of(const ArrayFormat& array, const Axes& sizes, const Axes& strides) {
  return {sizes[1], sizes[2], {array.element, strides[1], strides[2], array.alignment, strides[0]}, sizes[0]};
}

Matrix input_matrix(const ArrayFormat& array) {
  const std::vector<int64_t> given = strides_of(array);
  Axes sizes{1, 1, 1};
  Axes strides{};
  for (size_t axis = 0, own = 3 - given.size(); axis < given.size(); ++axis, ++own) {
    sizes[own] = array.shape[axis];
    strides[own] = sizes[own] == 1 ? 0 : given[axis];
  }
  return matrix_of(array, sizes, strides);
}

Matrix output_matrix(const Problem& problem, const ArrayFormat& array) {
  const Tree::Output& output = output_named(problem, array.name);
  const auto [rows, columns] = sizes_of(problem, output);
  const Axes sizes{problem.batch, rows, columns};
  const auto without_ones = [](std::vector<int64_t> shape) {
    std::erase(shape, 1);
    return shape;
  };
  const std::vector<int64_t> given = strides_of(array);
  if (without_ones(array.shape) != without_ones({sizes.begin(), sizes.end()})) {
    problem.epilogue.tree().fail_at(
        output.position,
        fmt::format("this output is {}, but the array for it is {}",
                    describe_shape(output_shape(problem, array.name)), describe_shape(array.shape)));
  }
  Axes strides{0, columns, 1};
  for (size_t own = 0, axis = 0; own < sizes.size(); ++own) {
    if (sizes[own] == 1) continue;
    while (array.shape[axis] == 1) ++axis;
    strides[own] = given[axis++];
  }
  return matrix_of(array, sizes, strides);
}

}  // namespace

MatrixSizes d_sizes(const Problem& problem) {
  return sizes_of(problem, problem.epilogue.tree().outputs.front());
}

int64_t operand_width(const Problem& problem, std::string_view name) {
  const Tree& tree = problem.epilogue.tree();
  // Operands come before their users, so one pass from the end reaches every node after all of its users.
  std::vector<bool> meets_pairs(tree.nodes.size());
  for (size_t index = tree.nodes.size(); index-- > 0;) {
    const Tree::Node& node = tree.nodes[index];
    if (!meets_pairs[index] && node.width != Tree::Width::pair) continue;
    if (node.kind == Tree::Node::Kind::function) meets_pairs[node.x] = meets_pairs[node.y] = true;
    if (node.kind == Tree::Node::Kind::name && tree.names[node.x] == name) return problem.n / 2;
  }
  return problem.n;
}

std::vector<int64_t> output_shape(const Problem& problem, std::string_view name) {
  const Tree::Output& output = output_named(problem, name);
  const auto [rows, columns] = sizes_of(problem, output);
  std::vector<int64_t> shape;
  if (problem.batch != 1) shape.push_back(problem.batch);
  if (output.keeps_rows) shape.push_back(rows);
  if (output.reduction == Reduction::none || !output.keeps_rows) shape.push_back(columns);
  return shape;
}

std::vector<ProblemBuffer> buffers_of(const Problem& problem) {
  std::vector<ProblemBuffer> buffers{
      {"a", matrix_a(problem)}, {"b", matrix_b(problem)}, {"d", matrix_d(problem), true}};
  for (const ArrayFormat& array : problem.inputs) buffers.push_back({array.name, input_matrix(array)});
  for (const ArrayFormat& array : problem.outputs)
    buffers.push_back({array.name, output_matrix(problem, array), true});
  return buffers;
}

std::string describe_shape(const std::vector<int64_t>& shape) {
  std::string text;
  for (const int64_t size : shape) text += fmt::format("{}{}", text.empty() ? "" : ", ", size);
  return "[" + text + "]";
}

}  // namespace warploom

#include "problem/program.hpp"

#include <algorithm>
#include <map>

#include "formats/element.hpp"
#include "problem/buffers.hpp"
#include "problem/epilogue_tree.hpp"
#include "support/fail.hpp"

namespace warploom {
namespace {

using Tree = Epilogue::Tree;
using Node = Tree::Node;

constexpr size_t most_steps = 64;
/// Outside `gate`, `up`, `even` and `odd`, a value is as wide as the grid.
constexpr int no_side = -1;

/// Turns the tree into steps on the grid. Under a pairing, what is n wide is computed once for each side.
class Flattener {
 public:
  explicit Flattener(const Problem& problem)
      : problem_(problem),
        tree_(problem.epilogue.tree()),
        buffers_(buffers_of(problem)),
        program_{.pairing = tree_.pairing} {}

  Program flatten() {
    if (tree_.pairing != Pairing::none && problem_.n % 2 != 0) {
      tree_.fail_at(tree_.pairing_position,
                    fmt::format("pairing the columns needs an even N, got {}", problem_.n));
    }
    add_output(tree_.outputs.front(), buffer_d);
    for (size_t i = 0; i < tree_.output_names.size(); ++i) {
      const auto array = std::ranges::find(problem_.outputs, tree_.output_names[i], &ArrayFormat::name);
      if (array == problem_.outputs.end())
        tree_.fail_at(tree_.outputs[i + 1].position, "there is no array for this output");
      add_output(tree_.outputs[i + 1],
                 first_extra_buffer + problem_.inputs.size() + (array - problem_.outputs.begin()));
    }
    return std::move(program_);
  }

 private:
  void add_output(const Tree::Output& output, size_t buffer) {
    const auto add = [&](int step, int side) {
      GridView view = view_of(buffer, side);
      if (output.reduction != Reduction::none)
        (output.keeps_rows ? view.format.column_stride : view.format.row_stride) = 0;
      program_.outputs.push_back({step, view, output.reduction, output.keeps_rows});
    };
    if (output.reduction != Reduction::none && (output.keeps_rows ? problem_.n : problem_.m) == 0 &&
        !buffers_[buffer].matrix.empty()) {
      tree_.fail_at(output.position,
                    fmt::format("this reduces no elements, since {} is 0", output.keeps_rows ? 'N' : 'M'));
    }
    if (tree_.pairing == Pairing::none || tree_.nodes[output.node].width == Tree::Width::pair) {
      return add(step_for(output.node, no_side), no_side);
    }
    const int first = step_for(output.node, 0);
    const int second = step_for(output.node, 1);
    if (output.reduction != Reduction::none && output.keeps_rows)
      return add(combine(output.reduction, first, second), no_side);
    add(first, 0);
    add(second, 1);
  }

  /// One value for both sides of a pair, whose reduction over the grid is theirs over all n columns.
  int combine(Reduction reduction, int first, int second) {
    if (reduction == Reduction::max) return add_step({Function::max, first, second});
    if (reduction == Reduction::min) return add_step({Function::min, first, second});
    const int sum = add_step({Function::add, first, second});
    return reduction == Reduction::sum ? sum
                                       : add_step({Function::multiply, sum, add_scalar({.literal = 0.5})});
  }

  int step_for(int index, int side) {
    const Node& node = tree_.nodes[index];
    if (!differs_by_side(index)) side = no_side;
    if (const auto known = steps_.find({index, side}); known != steps_.end()) return known->second;
    const int step = make_step(node, side);
    steps_.emplace(std::pair(index, side), step);
    return step;
  }

  int make_step(const Node& node, int side) {
    switch (node.kind) {
      case Node::Kind::product: return add_step({Function::sum, std::max(side, 0)});
      case Node::Kind::literal: return add_scalar({.literal = node.literal});
      case Node::Kind::name: return read(node.x, side);
      case Node::Kind::side: return step_for(node.x, node.y);
      case Node::Kind::function: break;
    }
    const int x = step_for(node.x, side);
    return add_step({node.function, x, step_for(node.y, side)});
  }

  /// Numbers, scalars and columns are the same for both sides, and are read once.
  bool differs_by_side(int index) const {
    const Node& node = tree_.nodes[index];
    if (node.kind != Node::Kind::name) return node.kind != Node::Kind::literal;
    const auto input = find_input(node.x);
    return input && buffers_[first_extra_buffer + *input].matrix.columns != 1;
  }

  std::optional<size_t> find_input(int name) const {
    const auto found = std::ranges::find(problem_.inputs, tree_.names[name], &ArrayFormat::name);
    return found == problem_.inputs.end() ? std::nullopt
                                          : std::optional<size_t>(found - problem_.inputs.begin());
  }

  int read(int name, int side) {
    const std::vector<std::string>& scalars = problem_.scalars;
    if (const auto scalar = std::ranges::find(scalars, tree_.names[name]); scalar != scalars.end()) {
      return add_scalar({.argument = static_cast<int>(scalar - scalars.begin())});
    }
    const std::optional<size_t> input = find_input(name);
    if (!input) {
      std::string known = "acc";
      for (const ArrayFormat& array : problem_.inputs) known += ", " + array.name;
      for (const std::string& scalar : scalars) known += ", " + scalar;
      tree_.fail_at(tree_.name_positions[name],
                    fmt::format("unknown name '{}'; the operands are {}", tree_.names[name], known));
    }
    require_broadcast(name, *input,
                      side == no_side && tree_.pairing != Pairing::none ? problem_.n / 2 : problem_.n);
    program_.inputs.push_back(view_of(first_extra_buffer + *input, side));
    return add_step({Function::input, static_cast<int>(program_.inputs.size()) - 1});
  }

  void require_broadcast(int name, size_t input, int64_t width) const {
    const Matrix& matrix = buffers_[first_extra_buffer + input].matrix;
    const auto fits = [](int64_t size, int64_t wanted) { return size == 1 || size == wanted; };
    if (fits(matrix.batch, problem_.batch) && fits(matrix.rows, problem_.m) && fits(matrix.columns, width))
      return;
    const std::vector<int64_t>& shape = problem_.inputs[input].shape;
    std::vector<int64_t> wanted{problem_.m, width};
    if (problem_.batch != 1) wanted.insert(wanted.begin(), problem_.batch);
    const bool is_meant_as_column = shape == std::vector{problem_.m};
    tree_.fail_at(
        tree_.name_positions[name],
        fmt::format("'{}' is {}, which does not broadcast to {}{}", tree_.names[name], describe_shape(shape),
                    describe_shape(wanted),
                    is_meant_as_column
                        ? fmt::format("; for one value in each row, reshape it to [{}, 1]", problem_.m)
                        : ""));
  }

  GridView view_of(size_t buffer, int side) const {
    GridView view{
        .buffer = buffer == buffer_d ? GridView::in_d : static_cast<int>(buffer - first_extra_buffer),
        .format = buffers_[buffer].matrix.format};
    if (side == no_side) return view;
    MatrixFormat& format = view.format;
    const bool in_halves = tree_.pairing == Pairing::halves;
    view.byte_offset = side * (in_halves ? problem_.n / 2 : 1) * format.column_stride * bytes(format.element);
    if (!in_halves) format.column_stride *= 2;
    const int64_t low_bits = view.byte_offset | format.alignment;
    format.alignment = static_cast<int>(low_bits & -low_bits);
    return view;
  }

  int add_scalar(const ProgramScalar& scalar) {
    program_.scalars.push_back(scalar);
    return add_step({Function::scalar, static_cast<int>(program_.scalars.size()) - 1});
  }

  int add_step(const Step& step) {
    const auto index = std::ranges::find(program_.steps, step) - program_.steps.begin();
    if (index == most_steps)
      fail<LimitError>("an epilogue can have at most {} values and operations", most_steps);
    if (index == std::ssize(program_.steps)) program_.steps.push_back(step);
    return static_cast<int>(index);
  }

  const Problem& problem_;
  const Tree& tree_;
  std::vector<ProblemBuffer> buffers_;
  Program program_;
  std::map<std::pair<int, int>, int> steps_;  ///< Of each node and side.
};

}  // namespace

Program program_of(const Problem& problem) { return Flattener(problem).flatten(); }

}  // namespace warploom

#include <algorithm>

#include "problem/epilogue_tree.hpp"
#include "support/fail.hpp"

namespace warploom {
namespace {

using Tree = Epilogue::Tree;

/// The words of `Epilogue::structure`, which users' tuning records hold.
std::string_view stable_name(Function function) {
  switch (function) {
    case Function::add: return "add";
    case Function::subtract: return "subtract";
    case Function::multiply: return "multiply";
    case Function::divide: return "divide";
    case Function::min: return "min";
    case Function::max: return "max";
    case Function::negate: return "negate";
    case Function::gelu: return "gelu";
    case Function::gelu_tanh: return "gelu_tanh";
    case Function::silu: return "silu";
    case Function::sigmoid: return "sigmoid";
    case Function::tanh: return "tanh";
    case Function::exp: return "exp";
    case Function::sum:
    case Function::input:
    case Function::scalar: break;
  }
  bug("a tree's function has operands");
}

/// Numbers the nodes as a walk from the outputs meets them, whatever order the statements had.
class StructureWriter {
 public:
  explicit StructureWriter(const Tree& tree) : tree_(tree), numbers_(tree.nodes.size(), -1) {}

  std::string write() {
    constexpr const char* reductions[] = {"", "sum", "mean", "max", "min"};
    for (size_t i = 0; i < tree_.outputs.size(); ++i) {
      const Tree::Output& output = tree_.outputs[i];
      const int node = number(output.node);
      const char* axis = output.reduction == Reduction::none ? "" : output.keeps_rows ? "row_" : "col_";
      text_ += fmt::format("{}={}{}({});", i == 0 ? "d" : tree_.output_names[i - 1], axis,
                           reductions[static_cast<size_t>(output.reduction)], node);
    }
    return text_;
  }

 private:
  int number(int node) {
    if (numbers_[node] < 0) {
      const std::string words = describe(tree_.nodes[node]);
      text_ += words + ";";
      numbers_[node] = count_++;
    }
    return numbers_[node];
  }

  std::string describe(const Tree::Node& node) {
    using enum Tree::Node::Kind;
    if (node.kind == product) return "acc";
    if (node.kind == name) return tree_.names[node.x];
    if (node.kind == literal) return "#";
    const int x = number(node.x);
    if (node.kind == side)
      return fmt::format("{}{}({})", tree_.pairing == Pairing::halves ? "half" : "phase", node.y, x);
    return fmt::format("{}({},{})", stable_name(node.function), x, number(node.y));
  }

  const Tree& tree_;
  std::vector<int> numbers_;
  int count_ = 0;
  std::string text_;
};

}  // namespace

std::string Tree::pointing_at(size_t position, std::string_view message) const {
  constexpr size_t reach = 60;
  const size_t line_start = position == 0 ? 0 : text.rfind('\n', position - 1) + 1;
  const size_t start = std::max(line_start, position - std::min(position, reach));
  std::string line =
      text.substr(start, std::min(text.find_first_of("\r\n", position), position + reach) - start);
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' '; }, ' ');
  return fmt::format("epilogue: {}\n  {}\n  {}^", message, line, std::string(position - start, ' '));
}

void Tree::fail_at_name(std::string_view name, std::string_view message) const {
  const auto read = std::ranges::find(names, name);
  if (read != names.end()) fail_at(name_positions[read - names.begin()], message);
  fail_at(outputs.at(1 + (std::ranges::find(output_names, name) - output_names.begin())).position, message);
}

Epilogue::Epilogue(std::string_view text) : tree_(std::make_shared<const Tree>(parse_epilogue(text))) {}

const Tree& Epilogue::tree() const {
  static const Tree& product = *new Tree(parse_epilogue("acc"));
  return tree_ ? *tree_ : product;
}

std::string_view Epilogue::text() const { return tree().text; }
std::span<const std::string> Epilogue::operand_names() const { return tree().names; }
std::span<const std::string> Epilogue::output_names() const { return tree().output_names; }
std::string Epilogue::structure() const { return StructureWriter(tree()).write(); }

}  // namespace warploom

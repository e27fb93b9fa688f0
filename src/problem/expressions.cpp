// Epilogues from C++ operators. They are written out as text and parsed, so that one parser holds every rule,
// and every message has a line to put its caret under.

#include <algorithm>
#include <cmath>
#include <map>

#include "problem/epilogue_tree.hpp"
#include "support/fail.hpp"

namespace warploom {
namespace expressions {

struct Expression::Node {
  enum Binding : uint8_t { sum, product, sign, atom };

  std::string spelling;  ///< A number, a name, a function or an operator.
  Binding binding = atom;
  std::vector<Expression> arguments;
  int height = 0;
};

namespace {

using Node = Expression::Node;

Expression make(std::string_view spelling, Node::Binding binding, std::vector<Expression> arguments = {}) {
  int height = 0;
  for (const Expression& argument : arguments) height = std::max(height, argument.node().height + 1);
  if (height > deepest_epilogue_nesting)
    fail<LimitError>("an epilogue nests at most {} deep", deepest_epilogue_nesting);
  return Expression(
      std::make_shared<const Node>(Node{std::string(spelling), binding, std::move(arguments), height}));
}

std::string_view checked_name(std::string_view name) {
  if (!is_identifier(name) || name == "acc" || name == "inf") {
    fail(
        "'{}' cannot be a name in an epilogue: a name is letters, digits and underscores, and not acc or inf",
        name);
  }
  return name;
}

std::string spell(double number) {
  if (std::isnan(number)) fail("a number in an epilogue cannot be NaN");
  return fmt::format("{}", number);
}

/// Gives a part that is used more than once a statement of its own.
class Writer {
 public:
  void count_uses(const Node& node) {
    if (++uses_[&node] > 1) return;
    for (const Expression& argument : node.arguments) count_uses(argument.node());
  }

  void add_statement(const std::string& start, const Node& node) { append(start + write(node, Node::sum)); }
  const std::string& text() const { return text_; }

 private:
  void append(const std::string& statement) { text_ += (text_.empty() ? "" : "; ") + statement; }

  std::string write(const Node& node, int least_binding) {
    if (node.arguments.empty()) return node.spelling;
    if (uses_[&node] == 1)
      return node.binding < least_binding ? "(" + spell_out(node) + ")" : spell_out(node);
    if (!names_.contains(&node)) {
      const std::string value = spell_out(node);
      names_.emplace(&node, fmt::format("_part{}", names_.size() + 1));
      append(names_[&node] + " = " + value);
    }
    return names_[&node];
  }

  std::string spell_out(const Node& node) {
    if (node.binding == Node::sign) return "-" + write(node.arguments[0].node(), Node::sign);
    if (node.binding != Node::atom) {
      const std::string left = write(node.arguments[0].node(), node.binding);
      return fmt::format("{} {} {}", left, node.spelling, write(node.arguments[1].node(), node.binding + 1));
    }
    std::string list;
    for (const Expression& argument : node.arguments) {
      list += list.empty() ? "" : ", ";
      list += write(argument.node(), Node::sum);
    }
    return fmt::format("{}({})", node.spelling, list);
  }

  std::map<const Node*, int> uses_;
  std::map<const Node*, std::string> names_;
  std::string text_;
};

std::string to_text(const Expression& d, const std::vector<std::pair<std::string, Expression>>& outputs) {
  Writer writer;
  writer.count_uses(d.node());
  for (const auto& [name, value] : outputs) writer.count_uses(value.node());
  for (const auto& [name, value] : outputs)
    writer.add_statement(fmt::format("out {} = ", checked_name(name)), value.node());
  writer.add_statement("", d.node());
  return writer.text();
}

}  // namespace

Expression::Expression(double literal) : Expression(make(spell(literal), Node::atom)) {}

Expression Expression::call(std::string_view function, std::vector<Expression> arguments) {
  if (arguments.empty())
    fail("a function of an epilogue takes at least one argument, and {} got none", function);
  return make(checked_name(function), Node::atom, std::move(arguments));
}

Expression acc() { return make("acc", Node::atom); }
Expression operand(std::string_view name) { return make(checked_name(name), Node::atom); }

Expression operator+(const Expression& x, const Expression& y) { return make("+", Node::sum, {x, y}); }
Expression operator-(const Expression& x, const Expression& y) { return make("-", Node::sum, {x, y}); }
Expression operator*(const Expression& x, const Expression& y) { return make("*", Node::product, {x, y}); }
Expression operator/(const Expression& x, const Expression& y) { return make("/", Node::product, {x, y}); }
Expression operator-(const Expression& x) { return make("-", Node::sign, {x}); }

}  // namespace expressions

Epilogue::Epilogue(const expressions::Expression& d,
                   const std::vector<std::pair<std::string, expressions::Expression>>& outputs)
    : Epilogue(expressions::to_text(d, outputs)) {}

}  // namespace warploom

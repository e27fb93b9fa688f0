// epilogue  = statement, then more after ";" or a new line
// statement = ["out" name "=" | name "="] sum
// sum       = product {("+" | "-") product}
// product   = factor {("*" | "/") factor}
// factor    = ("-" | "+") factor | number | name | name "(" sum {"," sum} ")" | "(" sum ")"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <map>

#include "problem/epilogue_functions.hpp"
#include "problem/epilogue_tree.hpp"
#include "support/fail.hpp"

namespace warploom {
namespace {

using Tree = Epilogue::Tree;
using Node = Tree::Node;
using Width = Tree::Width;

/// Far more than a kernel takes. It bounds the recursion of every walk over the tree.
constexpr int most_nodes = 512;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word_character(char c) {
  return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/// In any letter case, as in GELU and ReLU.
const EpilogueFunction* find_function(std::string_view name) {
  const auto same = [](char given, char known) {
    return (given >= 'A' && given <= 'Z' ? given + 32 : given) == known;
  };
  for (const EpilogueFunction& function : epilogue_functions) {
    if (std::ranges::equal(name, function.name, same)) return &function;
  }
  return nullptr;
}

class Parser {
 public:
  /// Reads the user's text, or a function's definition, whose mistakes are then shown at that function's
  /// `call`.
  Parser(Tree& tree, std::string_view text, std::optional<size_t> call = {})
      : tree_(tree), text_(text), call_(call) {}

  void epilogue() {
    tree_.outputs.resize(1);
    while (true) {
      while (accept(';') || accept('\n')) {
      }
      if (at_ == text_.size()) break;
      statement();
    }
    if (!has_result_) fail_at(at_, "the epilogue has no result; end it with an expression, or assign to d");
    for (const auto& [name, variable] : variables_) {
      if (variable.is_used) continue;
      fail_at(variable.position,
              fmt::format("'{0}' is never used; to make it an output, write: out {0} = ...", name));
    }
  }

 private:
  /// A node, or its reduction, which only an output can be.
  using Value = Tree::Output;

  struct Variable {
    Value value;
    size_t position;
    bool is_used;
  };

  void statement() {
    peek();
    const size_t start = at_;
    std::string_view name = word();
    const bool is_output = name == "out" && is_word_character(peek());
    const size_t position = is_output ? at_ : start;
    if (is_output) name = word();
    if (!is_identifier(name) || !accept('=')) {
      if (is_output) unexpected("a name and '='");
      at_ = start;
      name = "d";
    }
    const bool is_result = name == "d" || name == "D";
    Value value = sum();
    if (peek() != ';' && peek() != '\n' && at_ != text_.size()) unexpected("an operator");
    if (is_result && has_result_)
      fail_at(start, "this is a second result; give it a name, as in: out NAME = ...");
    if (name == "acc" || name == "inf" || variables_.contains(name) ||
        std::ranges::count(tree_.names, name) > 0) {
      fail_at(position, fmt::format("'{}' already has a meaning, and a name can have only one", name));
    }
    variables_.emplace(name, Variable{value, position, is_result || is_output});
    if (!is_result && !is_output) return;

    if (tree_.nodes[value.node].width == Width::any)
      fail_at(start, "this output does not use acc, the product");
    value.position = position;
    if (is_result) {
      tree_.outputs.front() = value;
      has_result_ = true;
    } else {
      tree_.outputs.push_back(value);
      tree_.output_names.emplace_back(name);
    }
  }

  Value sum() {
    Value value = product();
    while (peek() == '+' || peek() == '-') {
      const size_t position = at_++;
      value = apply(text_[position] == '+' ? Function::add : Function::subtract, value, product(), position);
    }
    return value;
  }

  Value product() {
    Value value = factor();
    while (peek() == '*' || peek() == '/') {
      const size_t position = at_++;
      if (text_.substr(position).starts_with("**")) fail_at(position, "there is no power; write x * x");
      value =
          apply(text_[position] == '*' ? Function::multiply : Function::divide, value, factor(), position);
    }
    return value;
  }

  Value factor() {
    if (++depth_ > deepest_epilogue_nesting) {
      throw LimitError(
          tree_.pointing_at(at_, fmt::format("an epilogue nests at most {} deep", deepest_epilogue_nesting)));
    }
    const Value value = unguarded_factor();
    --depth_;
    return value;
  }

  Value unguarded_factor() {
    // An operator at the end of a line carries on to the next.
    while (accept('\n')) {
    }
    const size_t position = at_;
    if (accept('+')) return factor();
    if (accept('-')) {
      const size_t first_new = tree_.nodes.size();
      const Value value = factor();
      // The sign is part of a number, so that a new value never makes a new kernel.
      Node& node = tree_.nodes[value.node];
      if (node.kind != Node::Kind::literal || value.node < static_cast<int>(first_new)) {
        return apply(Function::negate, value, value, position);
      }
      node.literal = -node.literal;
      return value;
    }
    if (peek() == '(') return arguments(false).front();
    if (is_digit(peek()) || peek() == '.') return number();
    const std::string_view name = word();
    if (name.empty()) unexpected("a value");
    return peek() == '(' ? call(name, position) : named(name, position);
  }

  Value number() {
    const size_t position = at_;
    double value = 0;
    const auto [end, error] = std::from_chars(text_.data() + at_, text_.data() + text_.size(), value);
    if (error == std::errc::invalid_argument) unexpected("a value");
    if (error != std::errc() || std::isinf(static_cast<float>(value)))
      fail_at(position, "this number is outside f32's range");
    at_ = end - text_.data();
    if (at_ < text_.size() && text_[at_] == 'f') ++at_;
    return literal(static_cast<float>(value));
  }

  /// Equal numbers stay apart, or the kernel would depend on which are equal.
  Value literal(float value) {
    tree_.nodes.push_back({.kind = Node::Kind::literal, .literal = value});
    return {static_cast<int>(tree_.nodes.size()) - 1};
  }

  Value named(std::string_view name, size_t position) {
    if (name == "acc") return add({.kind = Node::Kind::product, .width = Width::product});
    if (name == "inf") return literal(std::numeric_limits<float>::infinity());
    if (const auto variable = variables_.find(name); variable != variables_.end()) {
      variable->second.is_used = true;
      return variable->second.value;
    }
    const auto index = std::ranges::find(tree_.names, name) - tree_.names.begin();
    if (index == std::ssize(tree_.names)) {
      tree_.names.emplace_back(name);
      tree_.name_positions.push_back(position);
    }
    return add({.kind = Node::Kind::name, .x = static_cast<int>(index)});
  }

  std::vector<Value> arguments(bool takes_commas) {
    const size_t open = at_++;
    ++parentheses_;
    std::vector<Value> values{sum()};
    while (takes_commas && accept(',')) values.push_back(sum());
    if (peek() == '\0' && at_ == text_.size()) fail_at(open, "this '(' is never closed");
    if (!accept(')')) unexpected("an operator or ')'");
    --parentheses_;
    return values;
  }

  Value call(std::string_view name, size_t position) {
    const EpilogueFunction* function = find_function(name);
    if (function == nullptr) {
      std::string known;
      for (const EpilogueFunction& each : epilogue_functions) known += fmt::format(" {}", each.name);
      fail_at(position, fmt::format("unknown function '{}'; the functions are{}", name, known));
    }
    const std::vector<Value> values = arguments(true);
    if (std::ssize(values) != function->arguments) {
      fail_at(position, fmt::format("{} takes {} argument{}, got {}", function->name, function->arguments,
                                    function->arguments == 1 ? "" : "s", values.size()));
    }
    if (function->reduction != Reduction::none) {
      return {elementwise(values[0], position), function->reduction, function->keeps_rows};
    }
    if (function->pairing != Pairing::none)
      return side(*function, elementwise(values[0], position), position);
    if (function->definition.empty()) return apply(function->step, values.front(), values.back(), position);
    Parser definition(tree_, function->definition, call_.value_or(position));
    for (size_t i = 0; i < values.size(); ++i) {
      definition.variables_.emplace(std::string_view("xyz").substr(i, 1), Variable{values[i], 0, true});
    }
    return definition.sum();
  }

  Value side(const EpilogueFunction& function, int node, size_t position) {
    if (tree_.nodes[node].width == Width::pair) fail_at(position, "these columns are already paired");
    if (tree_.pairing == Pairing::none) {
      tree_.pairing = function.pairing;
      tree_.pairing_position = call_.value_or(position);
    }
    if (tree_.pairing != function.pairing)
      fail_at(position, "an epilogue pairs its columns in halves or interleaved, not both");
    return add({.kind = Node::Kind::side, .x = node, .y = function.side, .width = Width::pair});
  }

  Value apply(Function function, const Value& first, const Value& second, size_t position) {
    const int x = elementwise(first, position);
    const int y = elementwise(second, position);
    const auto [narrower, wider] = std::minmax(tree_.nodes[x].width, tree_.nodes[y].width);
    if (narrower != wider && narrower != Width::any) {
      fail_at(position, "one side has the product's N columns, and the other N / 2 from pairing them");
    }
    return add({.kind = Node::Kind::function, .function = function, .x = x, .y = y, .width = wider});
  }

  int elementwise(const Value& value, size_t position) const {
    if (value.reduction != Reduction::none) {
      fail_at(position, "a reduction ends only after the last tile, so nothing more can be computed from it");
    }
    return value.node;
  }

  Value add(const Node& node) {
    const auto index = std::ranges::find(tree_.nodes, node) - tree_.nodes.begin();
    if (index >= most_nodes)
      fail<LimitError>("an epilogue's text can have at most {} values and operations", most_nodes);
    if (index == std::ssize(tree_.nodes)) tree_.nodes.push_back(node);
    return {static_cast<int>(index)};
  }

  /// Skips spaces and comments, and new lines inside parentheses.
  char peek() {
    for (; at_ < text_.size(); ++at_) {
      if (text_[at_] == '#') at_ = std::min(text_.find('\n', at_), text_.size());
      if (at_ == text_.size()) break;
      const char c = text_[at_];
      if (c != ' ' && c != '\t' && c != '\r' && (c != '\n' || parentheses_ == 0)) return c;
    }
    return '\0';
  }

  bool accept(char c) {
    if (peek() != c) return false;
    ++at_;
    return true;
  }

  std::string_view word() {
    const size_t start = at_;
    while (at_ < text_.size() && is_word_character(text_[at_])) ++at_;
    return text_.substr(start, at_ - start);
  }

  [[noreturn]] void unexpected(std::string_view wanted) {
    const char c = peek();
    if (at_ == text_.size()) fail_at(at_, fmt::format("expected {}, but the epilogue ends", wanted));
    if (c < ' ' || c > '~')
      fail_at(at_, fmt::format("expected {}, got a character that is not printable ASCII", wanted));
    fail_at(at_, fmt::format("expected {}, got '{}'", wanted, c));
  }

  [[noreturn]] void fail_at(size_t position, std::string_view message) const {
    tree_.fail_at(call_.value_or(position), message);
  }

  Tree& tree_;
  std::string_view text_;
  std::optional<size_t> call_;
  size_t at_ = 0;
  int depth_ = 0;
  int parentheses_ = 0;
  bool has_result_ = false;
  std::map<std::string_view, Variable> variables_;
};

}  // namespace

bool is_identifier(std::string_view word) {
  return !word.empty() && !is_digit(word.front()) && std::ranges::all_of(word, is_word_character);
}

Tree parse_epilogue(std::string_view text) {
  if (text.size() > longest_epilogue_text) {
    fail<LimitError>("an epilogue's text can have at most {} bytes, got {}", longest_epilogue_text,
                     text.size());
  }
  Tree tree{.text = std::string(text)};
  Parser(tree, text).epilogue();
  return tree;
}

}  // namespace warploom

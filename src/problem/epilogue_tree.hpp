#pragma once

#include <string>
#include <vector>

#include "problem/program.hpp"
#include "warploom/error.hpp"

namespace warploom {

/// The one form of an epilogue, whether it came from text or from C++. It knows no size and no format.
struct Epilogue::Tree {
  /// How many columns a value has.
  enum class Width : uint8_t {
    any,      ///< It does not depend on the product, and broadcasts to its context.
    product,  ///< n
    pair,     ///< n / 2
  };

  struct Node {
    enum class Kind : uint8_t {
      product,
      name,  ///< `names[x]`
      literal,
      function,  ///< Of the earlier nodes `x` and `y`. A function of one operand has it as both.
      side,      ///< Column `y`, 0 or 1, of each pair of the node `x`.
    };

    Kind kind = Kind::product;
    Function function = Function::sum;
    int x = 0;
    int y = 0;
    float literal = 0;
    Width width = Width::any;

    bool operator==(const Node&) const = default;
  };

  struct Output {
    int node = 0;
    Reduction reduction = Reduction::none;
    bool keeps_rows = true;
    size_t position = 0;
  };

  std::string text;
  std::vector<Node> nodes;
  std::vector<std::string> names;
  std::vector<size_t> name_positions;  ///< Of each name's first use.
  std::vector<Output> outputs;         ///< D, then one for each of `output_names`.
  std::vector<std::string> output_names;
  Pairing pairing = Pairing::none;
  size_t pairing_position = 0;

  /// The message, then the line of the text that holds `position`, with a caret under it.
  std::string pointing_at(size_t position, std::string_view message) const;
  [[noreturn]] void fail_at(size_t position, std::string_view message) const {
    throw InputError(pointing_at(position, message));
  }
  /// At the first use of one of `names` or `output_names`.
  [[noreturn]] void fail_at_name(std::string_view name, std::string_view message) const;
};

inline constexpr size_t longest_epilogue_text = 1 << 14;
inline constexpr int deepest_epilogue_nesting = 64;

Epilogue::Tree parse_epilogue(std::string_view text);

/// Letters, digits and underscores, with no digit first.
bool is_identifier(std::string_view word);

}  // namespace warploom

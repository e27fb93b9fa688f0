// Constant expressions: C's operators on 64-bit integers and doubles, folded as they are read.

#include <fmt/core.h>

#include <algorithm>

#include "ptx/parser/reader.hpp"

namespace warploom::ptx {
namespace {

using Kind = Operand::Kind;

struct Precedence {
  std::string_view symbol;
  int level;
};

constexpr Precedence precedences[] = {{"*", 10}, {"/", 10}, {"%", 10}, {"+", 9},  {"-", 9},  {"<<", 8},
                                      {">>", 8}, {"<", 7},  {">", 7},  {"<=", 7}, {">=", 7}, {"==", 6},
                                      {"!=", 6}, {"&", 5},  {"^", 4},  {"|", 3},  {"&&", 2}, {"||", 1}};

/// 0 for a token that is no binary operator.
int precedence_at(const Reader& reader) {
  if (!reader.at(Token::Kind::symbol)) return 0;
  for (const Precedence& entry : precedences) {
    if (reader.at(entry.symbol)) return entry.level;
  }
  return 0;
}

Operand typed(uint64_t bits, bool is_unsigned) {
  Operand result = integer(static_cast<int64_t>(bits));
  result.is_unsigned = is_unsigned;
  return result;
}

double real_of(const Operand& constant) {
  if (constant.kind == Kind::f32) return std::bit_cast<float>(static_cast<uint32_t>(constant.value));
  return std::bit_cast<double>(constant.value);
}

[[noreturn]] void refuse(const Token& symbol, std::string_view rule) {
  Reader::fail_at(symbol.position, "invalid-constant", fmt::format("'{}' {}", symbol.text, rule));
}

template <typename T>
std::optional<bool> compare(std::string_view symbol, T left, T right) {
  if (symbol == "<") return left < right;
  if (symbol == ">") return left > right;
  if (symbol == "<=") return left <= right;
  if (symbol == ">=") return left >= right;
  if (symbol == "==") return left == right;
  if (symbol == "!=") return left != right;
  return std::nullopt;
}

Operand fold_reals(const Token& symbol, double left, double right) {
  if (const auto truth = compare(symbol.text, left, right)) return integer(*truth);
  switch (symbol.symbol) {
    case '+': return real(left + right);
    case '-': return real(left - right);
    case '*': return real(left * right);
    case '/':
      if (right == 0) refuse(symbol, "divides by zero");
      return real(left / right);
    default: refuse(symbol, "takes integers only");
  }
}

Operand fold_integers(const Token& symbol, const Operand& left, const Operand& right) {
  const bool is_unsigned = left.is_unsigned || right.is_unsigned;
  const auto a = static_cast<uint64_t>(left.value);
  const auto b = static_cast<uint64_t>(right.value);
  const auto truth = is_unsigned ? compare(symbol.text, a, b) : compare(symbol.text, left.value, right.value);
  if (truth) return integer(*truth);
  if (symbol.text == "&&") return integer(a != 0 && b != 0);
  if (symbol.text == "||") return integer(a != 0 || b != 0);
  if (symbol.text == "<<") return typed(a << b % 64, left.is_unsigned);
  if (symbol.text == ">>") return left.is_unsigned ? typed(a >> b % 64, true) : integer(left.value >> b % 64);
  switch (symbol.symbol) {
    case '+': return typed(a + b, is_unsigned);
    case '-': return typed(a - b, is_unsigned);
    case '*': return typed(a * b, is_unsigned);
    case '&': return typed(a & b, is_unsigned);
    case '|': return typed(a | b, is_unsigned);
    case '^': return typed(a ^ b, is_unsigned);
    default: break;
  }
  if (b == 0) refuse(symbol, "divides by zero");
  if (symbol.symbol == '%') return typed(a % b, true);
  if (is_unsigned) return typed(a / b, true);
  return right.value == -1 ? typed(0 - a, false) : integer(left.value / right.value);
}

Operand parse_unary(Reader& reader);

Operand parse_parenthesised(Reader& reader) {
  const Token cast = reader.token();
  if (!reader.accept(".u64") && !reader.accept(".s64")) {
    const Operand inner = parse_constant(reader);
    reader.expect(')', "to close the expression");
    return inner;
  }
  reader.expect(')', "to close the cast");
  const Operand inner = parse_unary(reader);
  if (inner.kind != Kind::integer) refuse(cast, "takes integers only");
  return typed(inner.value, cast.text == ".u64");
}

Operand parse_unary(Reader& reader) {
  const Token token = reader.token();
  if (reader.accept(Token::Kind::integer)) return typed(token.bits, token.is_unsigned);
  if (reader.accept(Token::Kind::f64)) return real(std::bit_cast<double>(token.bits));
  if (reader.accept("WARP_SZ")) return integer(32);
  if (reader.at(Token::Kind::f32))
    refuse(token, "cannot be part of an expression; write the bits of the result");

  const Reader::Nesting nesting(reader);
  if (reader.accept('(')) return parse_parenthesised(reader);
  if (!reader.accept('-') && !reader.accept('+') && !reader.accept('!') && !reader.accept('~')) {
    reader.expected("a constant");
  }
  const Operand inner = parse_unary(reader);
  if (token.symbol == '+') return inner;
  if (inner.kind != Kind::integer) {
    if (token.symbol != '-') refuse(token, "takes integers only");
    return real(-real_of(inner));
  }
  const auto bits = static_cast<uint64_t>(inner.value);
  if (token.symbol == '-') return typed(0 - bits, inner.is_unsigned);
  return token.symbol == '!' ? integer(bits == 0) : typed(~bits, true);
}

Operand parse_binary(Reader& reader, int least_level) {
  Operand left = parse_unary(reader);
  for (int level = 0; (level = precedence_at(reader)) >= least_level;) {
    const Token symbol = reader.token();
    reader.advance();
    const Operand right = parse_binary(reader, level + 1);
    if ((left.kind == Kind::integer) != (right.kind == Kind::integer)) {
      refuse(symbol, "cannot mix an integer with a floating-point constant");
    }
    left = left.kind == Kind::integer ? fold_integers(symbol, left, right)
                                      : fold_reals(symbol, real_of(left), real_of(right));
  }
  return left;
}

Operand parse_conditional(Reader& reader) {
  const Operand condition = parse_binary(reader, 1);
  const Token symbol = reader.token();
  if (!reader.accept('?')) return condition;
  const Reader::Nesting nesting(reader);
  const Operand chosen = parse_conditional(reader);
  reader.expect(':', "in the conditional expression");
  const Operand other = parse_conditional(reader);
  if (condition.kind != Kind::integer || chosen.kind != Kind::integer || other.kind != Kind::integer) {
    refuse(symbol, "takes integers only");
  }
  Operand result = condition.value != 0 ? chosen : other;
  result.is_unsigned = chosen.is_unsigned || other.is_unsigned;
  return result;
}

bool ends_operand(char character) {
  return character == ',' || character == ';' || character == ']' || character == '}';
}

}  // namespace

Operand parse_constant(Reader& reader) {
  const Token token = reader.token();
  Operand result;
  if (reader.accept(Token::Kind::f32)) {
    result.kind = Kind::f32;
    result.value = static_cast<int64_t>(token.bits);
  } else if (reader.at(Token::Kind::integer) && ends_operand(reader.next_character())) {
    reader.advance();
    result = typed(token.bits, token.is_unsigned);
  } else {
    result = parse_conditional(reader);
  }
  result.position = token.position;
  return result;
}

int64_t parse_integer(Reader& reader) {
  const Operand constant = parse_constant(reader);
  if (constant.kind != Kind::integer) {
    Reader::fail_at(constant.position, "invalid-constant", "an offset must be an integer");
  }
  return constant.value;
}

}  // namespace warploom::ptx

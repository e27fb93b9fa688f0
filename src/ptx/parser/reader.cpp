#include "ptx/parser/reader.hpp"

#include <fmt/core.h>

namespace warploom::ptx {
namespace {

std::string describe(const Token& token) {
  constexpr size_t longest = 40;
  if (token.kind == Token::Kind::string) return "a string";
  if (token.text[0] < ' ' || token.text[0] > '~') return fmt::format("the byte 0x{:02X}", int{token.text[0]});
  return fmt::format("'{}{}'", token.text.substr(0, longest), token.text.size() > longest ? "..." : "");
}

}  // namespace

bool Reader::at_name() const {
  if (!at(Kind::identifier)) return false;
  return token().text[0] == '%' || !(at("WARP_SZ") || at("function_name") || at("inlined_at"));
}

Token Reader::peek() const {
  Lexer ahead = *this;
  ahead.advance();
  return ahead.token();
}

Name Reader::name(std::string_view what) {
  if (!at_name()) expected(what);
  const Name result = module.name(token().text);
  advance();
  return result;
}

uint64_t Reader::literal(std::string_view what) {
  if (accept("WARP_SZ")) return 32;
  const uint64_t value = token().bits;
  if (!accept(Kind::integer)) expected(what);
  return value;
}

uint32_t Reader::literal32(std::string_view what) {
  const Position start = position();
  const uint64_t value = literal(what);
  if (value > UINT32_MAX)
    fail_at(start, "invalid-constant", fmt::format("{} does not fit in 32 bits", value));
  return static_cast<uint32_t>(value);
}

std::string_view Reader::string(std::string_view what) {
  const std::string_view quoted = token().text;
  if (!accept(Kind::string)) expected(what);
  return module.keep(quoted.substr(1, quoted.size() - 2));
}

std::span<const Operand> Reader::keep_pending(size_t first) {
  const std::span<const Operand> kept = module.keep(std::span<const Operand>(pending).subspan(first));
  pending.resize(first);
  return kept;
}

Diagnostic Reader::expectation(std::string_view what) const {
  const auto error = [](Position where, const char* code, std::string message) {
    return Diagnostic{.position = where, .code = code, .message = std::move(message)};
  };
  switch (token().kind) {
    case Kind::end:
      return error(previous_end(), "truncated-file",
                   fmt::format("expected {}, but the file ends here", what));
    case Kind::open_comment: return error(position(), "truncated-file", "the file ends within this comment");
    case Kind::open_string: return error(position(), "truncated-file", "the file ends within this string");
    case Kind::malformed_number:
      return error(position(), "invalid-constant",
                   fmt::format("{} is not a number; write 12, 0xC, 1.5, or 0f and 8 hex digits, or 0d and 16",
                               describe(token())));
    case Kind::number_out_of_range:
      return error(position(), "invalid-constant",
                   fmt::format("{} does not fit in 64 bits", describe(token())));
    default: break;
  }
  Diagnostic result =
      error(position(), "syntax-error", fmt::format("expected {}, found {}", what, describe(token())));
  if (at('#')) result.message += "; ptxas runs no C preprocessor, so run 'cpp -P' first";
  result.fields = {{"expected", std::string(what)}, {"found", describe(token())}};
  return result;
}

void Reader::expected_symbol(char symbol, std::string_view context) const {
  expected(fmt::format("'{}' {}", symbol, context));
}

void Reader::fail_at(Position position, std::string_view code, std::string message) {
  throw SyntaxError{{.position = position, .code = std::string(code), .message = std::move(message)}};
}

Reader::Nesting::Nesting(Reader& reader) : reader_(reader) {
  constexpr int deepest = 200;
  if (reader.depth_ == deepest) {
    fail_at(reader.position(), "syntax-error", fmt::format("an expression nests more than {} deep", deepest));
  }
  ++reader.depth_;
}

}  // namespace warploom::ptx

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ptx/module.hpp"
#include "ptx/parser/lexer.hpp"

namespace warploom::ptx {

/// Abandons the current statement. The parser catches it, reports it, and resumes at the next one.
struct SyntaxError {
  Diagnostic diagnostic;
};

/// What every part of the parser shares: the tokens, and the module that they become.
class Reader : public Lexer {
 public:
  using Kind = Token::Kind;

  Reader(std::string_view text, Module& module) : Lexer(text), module(module) {}

  Module& module;
  /// The operands of the groups that are open, innermost last.
  std::vector<Operand> pending;

  Position position() const { return token().position; }
  bool at(Kind kind) const { return token().kind == kind; }
  bool at(char symbol) const { return token().symbol == symbol; }
  bool at(std::string_view text) const { return token().text == text; }
  /// The current dotted word without its dot, or else nothing.
  std::string_view directive() const {
    return at(Kind::dotted) ? token().text.substr(1) : std::string_view();
  }
  bool at_name() const;
  bool starts_line() const { return position().line != previous_end().line; }
  Token peek() const;

  bool accept(auto what) {
    if (!at(what)) return false;
    advance();
    return true;
  }
  /// `context` ends the phrase "expected ']' ...".
  void expect(char symbol, std::string_view context) {
    if (!accept(symbol)) expected_symbol(symbol, context);
  }
  // Each takes one token, or fails with "expected WHAT".
  Name name(std::string_view what);
  uint64_t literal(std::string_view what);
  uint32_t literal32(std::string_view what);
  std::string_view string(std::string_view what);

  /// Moves the pending operands from `first` on into the module.
  std::span<const Operand> keep_pending(size_t first);

  Diagnostic expectation(std::string_view what) const;
  [[noreturn]] void expected(std::string_view what) const { throw SyntaxError{expectation(what)}; }
  [[noreturn]] static void fail_at(Position position, std::string_view code, std::string message);

  /// Counts one level of brackets while it lives, so that no input can exhaust the stack.
  class Nesting {
   public:
    explicit Nesting(Reader& reader);
    ~Nesting() { --reader_.depth_; }
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;

   private:
    Reader& reader_;
  };

 private:
  [[noreturn]] void expected_symbol(char symbol, std::string_view context) const;

  int depth_ = 0;
};

// The grammar, from the bottom up. Each function starts at the first token of its phrase.

/// A constant expression, folded.
Operand parse_constant(Reader& reader);
int64_t parse_integer(Reader& reader);

/// An instruction with its guard, up to its semicolon.
Instruction parse_instruction(Reader& reader);
Operand parse_initializer(Reader& reader);

bool at_declaration(const Reader& reader);
/// `.reg .b32 a, b<4>`, up to the semicolon.
std::vector<Variable> parse_declaration(Reader& reader, Linkage linkage);
/// From `.entry` or `.func` to the end of the parameters.
Function parse_function_head(Reader& reader, Linkage linkage);
/// What follows `.callprototype`, up to the semicolon.
Signature parse_prototype(Reader& reader);
/// Takes one tuning directive, if there is one.
bool parse_tuning(Reader& reader, Signature& signature);

SourceFile parse_file(Reader& reader);
SourceLocation parse_location(Reader& reader);
Section parse_section(Reader& reader);

}  // namespace warploom::ptx

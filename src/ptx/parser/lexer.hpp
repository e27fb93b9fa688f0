#pragma once

#include <cstdint>
#include <string_view>

#include "warploom/diagnostic.hpp"

namespace warploom::ptx {

struct Token {
  enum class Kind : uint8_t {
    end,
    identifier,
    dotted,  ///< `.reg`, `.x`, `.shared::cta`: a directive, type or modifier, with its dot
    integer,
    f32,
    f64,
    string,  ///< with its quotes
    symbol,  ///< punctuation, an operator, or a character that PTX does not have
    malformed_number,
    number_out_of_range,
    open_comment,  ///< `/*` with no end
    open_string,
  };

  Kind kind = Kind::end;
  char symbol = 0;  ///< the character of a symbol that has only one, else 0
  bool is_unsigned = false;
  Position position;
  std::string_view text;
  uint64_t bits = 0;  ///< of a number
};

/// Cuts text into tokens, one at a time. It knows no keyword, and reports nothing: a fault is a kind of
/// token. Copy it to look ahead.
class Lexer {
 public:
  explicit Lexer(std::string_view text)
      : cursor_(text.data()), end_(text.data() + text.size()), line_start_(text.data()) {
    advance();
  }

  const Token& token() const { return token_; }
  void advance();
  /// Grows the current identifier over the modifiers that touch it, so that a mnemonic is one token.
  void take_modifiers();
  /// The character that touches the end of the current token, or 0.
  char next_character() const { return character_at(cursor_); }
  /// Just past the token before the current one.
  Position previous_end() const { return previous_end_; }

 private:
  char character_at(const char* place) const { return place < end_ ? *place : '\0'; }
  Position position_of(const char* place) const {
    return {line_, static_cast<uint32_t>(place - line_start_ + 1)};
  }
  const char* end_of_word(const char* place) const;
  const char* end_of_modifier(const char* dot) const;
  const char* end_of_line(const char* place) const;
  void move_over_lines(const char* place);
  bool skip_comment();
  void scan_number();
  void scan_other();

  const char* cursor_;
  const char* end_;
  const char* line_start_;
  uint32_t line_ = 1;
  Token token_{.position = {1, 1}};
  Position previous_end_;
};

}  // namespace warploom::ptx

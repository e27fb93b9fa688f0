#include "ptx/parser/lexer.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>

namespace warploom::ptx {
namespace {

using Kind = Token::Kind;

/// In this order, one comparison tells whether a character may be skipped, and one whether it continues a
/// word.
enum class Class : uint8_t { blank, newline, comment, other, punctuation, percent, letter, digit };

constexpr std::array<Class, 256> classes = [] {
  std::array<Class, 256> table{};
  table.fill(Class::other);
  const auto set = [&](std::string_view characters, Class value) {
    for (const char character : characters) table[character] = value;
  };
  set("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_$", Class::letter);
  set("0123456789", Class::digit);
  set(" \t\r\f\x1A", Class::blank);
  set("\n", Class::newline);
  set("/#", Class::comment);
  set(",;[]{}()+-@:", Class::punctuation);
  set("%", Class::percent);
  // Non-ASCII bytes have been reported by their cause; as blanks they give no second error.
  std::fill(table.begin() + 128, table.end(), Class::blank);
  return table;
}();

Class class_of(char character) { return classes[static_cast<uint8_t>(character)]; }
bool is_word(char character) { return class_of(character) >= Class::letter; }
bool is_digit(char character) { return class_of(character) == Class::digit; }
char lower(char letter) { return static_cast<char>(letter | 0x20); }

unsigned digit_value(char character) {
  if (is_digit(character)) return character - '0';
  return lower(character) >= 'a' && lower(character) <= 'f' ? lower(character) - 'a' + 10 : 16;
}

/// Like ptxas, this refuses a digit once the top bit is set, and otherwise wraps.
Kind read_digits(std::string_view digits, unsigned base, uint64_t& value) {
  value = 0;
  for (const char character : digits) {
    const unsigned digit = digit_value(character);
    if (digit >= base) return Kind::malformed_number;
    if (value > INT64_MAX) return Kind::number_out_of_range;
    value = value * base + digit;
  }
  return digits.empty() ? Kind::malformed_number : Kind::integer;
}

Kind read_decimal_real(std::string_view text, uint64_t& bits) {
  double value = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), value);
  bits = std::bit_cast<uint64_t>(value);
  if (end != text.end()) return Kind::malformed_number;
  return failure == std::errc() && std::fpclassify(value) != FP_SUBNORMAL ? Kind::f64
                                                                          : Kind::number_out_of_range;
}

Kind read_number(std::string_view text, Token& token) {
  const char prefix = text.size() > 1 && text[0] == '0' ? lower(text[1]) : '\0';
  if (prefix == 'f' || prefix == 'd') {
    const bool sound = text.size() == (prefix == 'f' ? 10 : 18) &&
                       read_digits(text.substr(2), 16, token.bits) == Kind::integer;
    if (!sound) return Kind::malformed_number;
    return prefix == 'f' ? Kind::f32 : Kind::f64;
  }
  std::string_view digits = text;
  if (digits.ends_with('U')) digits.remove_suffix(1);
  const Kind kind = prefix == 'x'   ? read_digits(digits.substr(2), 16, token.bits)
                    : prefix == 'b' ? read_digits(digits.substr(2), 2, token.bits)
                                    : read_digits(digits, text[0] == '0' ? 8 : 10, token.bits);
  token.is_unsigned = text.ends_with('U') || token.bits > INT64_MAX;
  if (kind == Kind::integer || text.find_first_of(".eE") == std::string_view::npos) return kind;
  return read_decimal_real(text, token.bits);
}

/// What the C preprocessor leaves: `#line 3 "a"` and `# 3 "a" 1`.
bool is_line_marker(std::string_view line) {
  const size_t number = line.find_first_not_of(" \t", line.starts_with("#line") ? 5 : 1);
  const size_t last = line.find_last_not_of(" \t\r0123456789");
  return number < last && is_digit(line[number]) && line[last] == '"';
}

}  // namespace

const char* Lexer::end_of_word(const char* place) const {
  while (place < end_ && is_word(*place)) ++place;
  return place;
}

const char* Lexer::end_of_modifier(const char* dot) const {
  const char* place = end_of_word(dot + 1);
  while (character_at(place) == ':' && character_at(place + 1) == ':' && is_word(character_at(place + 2)))
    place = end_of_word(place + 2);
  return place;
}

const char* Lexer::end_of_line(const char* place) const {
  const std::string_view rest(place, end_);
  return place + std::min(rest.find('\n'), rest.size());
}

void Lexer::move_over_lines(const char* place) {
  for (; cursor_ < place; ++cursor_) {
    if (*cursor_ != '\n') continue;
    ++line_;
    line_start_ = cursor_ + 1;
  }
}

bool Lexer::skip_comment() {
  const std::string_view rest(cursor_, end_);
  if (rest.starts_with("//") || (rest[0] == '#' && is_line_marker({cursor_, end_of_line(cursor_)}))) {
    cursor_ = end_of_line(cursor_);
    return true;
  }
  const size_t close = rest.starts_with("/*") ? rest.find("*/", 2) : std::string_view::npos;
  if (close == std::string_view::npos) return false;
  move_over_lines(cursor_ + close + 2);
  return true;
}

void Lexer::scan_number() {
  const char* const start = cursor_;
  cursor_ = end_of_word(start);
  if (character_at(cursor_) == '.') cursor_ = end_of_word(cursor_ + 1);
  const bool is_decimal =
      cursor_ - start > 1 && (is_digit(start[1]) || start[1] == '.' || lower(start[1]) == 'e');
  if (is_decimal && lower(cursor_[-1]) == 'e' &&
      (character_at(cursor_) == '+' || character_at(cursor_) == '-')) {
    cursor_ = end_of_word(cursor_ + 1);
  }
  token_.kind = read_number({start, cursor_}, token_);
}

void Lexer::scan_other() {
  const char* const start = cursor_;
  const std::string_view rest(start, end_);
  if (*start == '.' && is_word(character_at(start + 1))) {
    // `.5` is a number, but `.2d` is a modifier.
    if (is_digit(start[1])) scan_number();
    if (cursor_ != start && token_.kind != Kind::malformed_number) return;
    token_.kind = Kind::dotted;
    cursor_ = end_of_modifier(start);
  } else if (*start == '"') {
    // A string has no escapes: a path may end in a backslash.
    const size_t close = rest.find('"', 1);
    token_.kind = close == std::string_view::npos ? Kind::open_string : Kind::string;
    move_over_lines(token_.kind == Kind::string ? start + close + 1 : end_);
  } else if (rest.starts_with("/*")) {
    token_.kind = Kind::open_comment;
    move_over_lines(end_);
  } else {
    constexpr std::string_view pairs[] = {"<<", ">>", "<=", ">=", "==", "!=", "&&", "||"};
    const bool is_pair = std::find(std::begin(pairs), std::end(pairs), rest.substr(0, 2)) != std::end(pairs);
    token_.kind = Kind::symbol;
    token_.symbol = is_pair ? '\0' : *start;
    cursor_ += is_pair ? 2 : 1;
  }
}

void Lexer::advance() {
  previous_end_ = position_of(cursor_);
  // A local, because a store to a member might change the text, for all that the compiler knows.
  const char* start = cursor_;
  Class first = Class::other;
  while (start < end_ && (first = class_of(*start)) <= Class::comment) {
    if (first == Class::comment) {
      cursor_ = start;
      if (!skip_comment()) break;
      start = cursor_;
    } else if (++start; first == Class::newline) {
      ++line_;
      line_start_ = start;
    }
  }
  cursor_ = start;
  token_.position = position_of(start);
  token_.symbol = 0;
  if (start == end_) {
    token_.kind = Kind::end;
  } else if (first == Class::punctuation) {
    token_.kind = Kind::symbol;
    token_.symbol = *cursor_++;
  } else if (is_word(character_at(start + 1)) ? first == Class::letter || first == Class::percent
                                              : first == Class::letter && *start != '_' && *start != '$') {
    token_.kind = Kind::identifier;
    cursor_ = end_of_word(start + 1);
  } else if (first == Class::digit) {
    scan_number();
  } else {
    scan_other();
  }
  token_.text = {start, cursor_};
}

void Lexer::take_modifiers() {
  while (character_at(cursor_) == '.' && is_word(character_at(cursor_ + 1)))
    cursor_ = end_of_modifier(cursor_);
  token_.text = {token_.text.begin(), cursor_};
}

}  // namespace warploom::ptx

#pragma once

#include <charconv>
#include <optional>
#include <string_view>

// Small tools for reading the notation of the instruction table.

namespace warploom::ptx {

/// Removes and returns what precedes the first `separator`, or all of `text` if it has none.
constexpr std::string_view take_until(std::string_view& text, std::string_view separator) {
  // The pieces are so short that a call to memchr costs more than it saves.
  size_t end = 0;
  while (end < text.size() && (text[end] != separator[0] || !text.substr(end).starts_with(separator))) ++end;
  const std::string_view taken = text.substr(0, end);
  text.remove_prefix(end == text.size() ? end : end + separator.size());
  return taken;
}

constexpr bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

constexpr bool take_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

inline std::optional<int> take_number(std::string_view& text) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc()) return std::nullopt;
  text.remove_prefix(end - text.data());
  return number;
}

}  // namespace warploom::ptx

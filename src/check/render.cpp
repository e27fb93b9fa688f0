#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "warploom/check.hpp"

namespace warploom {
namespace {

/// A wgmma's line can be thousands of columns long. Only this many around the caret are shown.
constexpr size_t widest = 100;

std::string_view colour_of(Severity severity) {
  return severity == Severity::error     ? "\x1B[1;31m"
         : severity == Severity::warning ? "\x1B[1;35m"
                                         : "\x1B[1;36m";
}

std::vector<std::string_view> first_lines(std::string_view source, size_t count) {
  if (source.starts_with("\xEF\xBB\xBF")) source.remove_prefix(3);
  std::vector<std::string_view> lines;
  for (size_t begin = 0; lines.size() < count && begin <= source.size();) {
    const size_t end = std::min(source.find('\n', begin), source.size());
    std::string_view& line = lines.emplace_back(source.substr(begin, end - begin));
    if (line.ends_with('\r')) line.remove_suffix(1);
    begin = end + 1;
  }
  return lines;
}

bool continues_word(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 ||
         std::string_view("_$%.:").find(character) != std::string_view::npos;
}

struct Excerpt {
  std::string text;
  size_t caret = 0;
  size_t length = 1;
};

/// One column for each byte, so that the caret lines up, and nothing that a terminal would obey.
Excerpt excerpt(std::string_view line, size_t column) {
  const size_t caret = std::min(column - 1, line.size());
  const size_t begin = caret > widest * 3 / 4 && line.size() > widest ? caret - widest / 2 : 0;
  Excerpt result{std::string(line.substr(begin, widest)), caret - begin};
  for (char& character : result.text) {
    if (character < ' ' || character > '~') character = character == '\t' ? ' ' : '?';
  }
  const auto word = result.text.begin() + static_cast<ptrdiff_t>(result.caret);
  result.length = std::max<size_t>(std::find_if_not(word, result.text.end(), continues_word) - word, 1);
  if (begin > 0) result.text.replace(0, 3, "...");
  if (begin + widest < line.size()) result.text += "...";
  return result;
}

}  // namespace

std::string render(std::span<const Diagnostic> diagnostics, std::string_view source, bool colour) {
  uint32_t last_line = 0;
  for (const Diagnostic& diagnostic : diagnostics) last_line = std::max(last_line, diagnostic.position.line);
  const std::vector<std::string_view> lines = first_lines(source, last_line);
  const std::string_view plain = colour ? "\x1B[0m" : "";

  std::string text;
  for (const Diagnostic& diagnostic : diagnostics) {
    const std::string_view tint = colour ? colour_of(diagnostic.severity) : "";
    std::string heading = to_string(diagnostic);
    const std::string label = fmt::format("{}:", name_of(diagnostic.severity));
    heading.replace(heading.find(label, diagnostic.file.size()), label.size(),
                    fmt::format("{}{}{}", tint, label, plain));
    text += heading + '\n';
    const auto [line, column] = diagnostic.position;
    if (line == 0 || line > lines.size() || lines[line - 1].empty() || diagnostic.code == "not-text")
      continue;
    const Excerpt shown = excerpt(lines[line - 1], std::max(column, 1U));
    const std::string number = fmt::format("{:5}", line);
    text += fmt::format("{} | {}\n{} | {}{}^{}{}\n", number, shown.text, std::string(number.size(), ' '),
                        std::string(shown.caret, ' '), tint, std::string(shown.length - 1, '~'), plain);
  }
  return text;
}

}  // namespace warploom

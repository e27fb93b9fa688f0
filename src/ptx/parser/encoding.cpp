#include "ptx/parser/encoding.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace warploom::ptx {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view bytes;
  std::string_view advice;
};

/// What people give to a PTX tool by mistake.
constexpr Signature signatures[] = {
    {"\xFF\xFE"sv, "the file is UTF-16, with a byte-order mark; save it as ASCII"},
    {"\xFE\xFF"sv, "the file is UTF-16, with a byte-order mark; save it as ASCII"},
    {"\177ELF"sv,
     "this is an ELF file, such as a cubin, not PTX text; 'cuobjdump -ptx' prints any PTX in it"},
    {"\x50\xED\x55\xBA"sv, "this is a fat binary, not PTX text; 'cuobjdump -ptx' prints any PTX in it"},
    {"\x1F\x8B"sv, "this is a gzip file, not PTX text; decompress it first"},
};

bool is_refused(char byte) { return static_cast<signed char>(byte) <= 0; }

size_t find_refused(std::string_view text, size_t from) {
  // A block with no early exit is one that the compiler vectorises.
  constexpr size_t block = 64;
  for (; from + block <= text.size(); from += block) {
    uint8_t any = 0;
    for (size_t index = 0; index < block; ++index) any |= is_refused(text[from + index]);
    if (any != 0) break;
  }
  return std::find_if(text.begin() + from, text.end(), is_refused) - text.begin();
}

/// Gives the positions of rising offsets, in one pass over the text.
class Locator {
 public:
  explicit Locator(std::string_view text) : text_(text) {}

  Position operator()(size_t offset) {
    for (size_t end = 0; (end = text_.find('\n', line_start_)) < offset; ++line_) line_start_ = end + 1;
    return {line_, static_cast<uint32_t>(offset - line_start_ + 1)};
  }

 private:
  std::string_view text_;
  size_t line_start_ = 0;
  uint32_t line_ = 1;
};

Diagnostic error(Position position, std::string_view code, std::string_view message) {
  return {.position = position, .code = std::string(code), .message = std::string(message)};
}

}  // namespace

std::optional<std::string_view> check_encoding(std::string_view text, std::vector<Diagnostic>& diagnostics) {
  if (find_refused(text, 0) == text.size()) return text;

  for (const Signature& signature : signatures) {
    if (!text.starts_with(signature.bytes)) continue;
    diagnostics.push_back(error({1, 1}, "not-text", signature.advice));
    return std::nullopt;
  }
  if (text.starts_with("\xEF\xBB\xBF")) {
    text.remove_prefix(3);
    diagnostics.push_back(
        error({1, 1}, "byte-order-mark",
              "the file starts with a byte-order mark, which ptxas refuses; save it without one"));
  }
  const size_t nul = text.find('\0');
  if (nul != std::string_view::npos && text.find_first_not_of("\0\r\n"sv, nul) != std::string_view::npos) {
    diagnostics.push_back(error(Locator(text)(nul), "not-text",
                                "a NUL byte within the file: it is binary or UTF-16, not PTX text"));
    return std::nullopt;
  }
  text = text.substr(0, nul);

  constexpr size_t most_lines_reported = 10;
  Locator locate(text);
  size_t offset = find_refused(text, 0);
  for (size_t count = 0; offset < text.size() && count < most_lines_reported; ++count) {
    diagnostics.push_back(
        error(locate(offset), "non-ascii-character",
              fmt::format("non-ASCII character (byte 0x{:02X}), which ptxas refuses even in a "
                          "comment or a string; remove it",
                          static_cast<uint8_t>(text[offset]))));
    offset = find_refused(text, std::min(text.find('\n', offset), text.size()));
  }
  if (nul != std::string_view::npos) {
    diagnostics.push_back(
        error(locate(nul), "trailing-nul",
              "the file ends in a NUL byte, which ptxas refuses; write the text without the "
              "terminator of its C string"));
  }
  return text;
}

}  // namespace warploom::ptx

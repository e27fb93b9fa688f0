#include "cli/shape_options.hpp"

#include <algorithm>
#include <charconv>
#include <optional>
#include <string_view>

#include "support/fail.hpp"

namespace warploom::cli {
namespace {

struct Range {
  int64_t first;
  int64_t last;
};

std::optional<int64_t> parse_size(std::string_view text) {
  uint32_t size = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), size);
  return error == std::errc() && end == text.end() ? std::optional<int64_t>(size) : std::nullopt;
}

std::vector<Range> parse_ranges(std::string_view list) {
  std::vector<Range> ranges;
  for (size_t start = 0; start <= list.size();) {
    const std::string_view item = list.substr(start, list.find(',', start) - start);
    start += item.size() + 1;
    const size_t dash = item.find('-');
    const std::optional<int64_t> first = parse_size(item.substr(0, dash));
    const std::optional<int64_t> last =
        dash == std::string_view::npos ? first : parse_size(item.substr(dash + 1));
    if (!first || !last || *last < *first) {
      fail<UsageError>("M is a list of sizes and rising ranges, such as 1-256,512,1024; got '{}'", list);
    }
    ranges.push_back({*first, *last});
  }
  return ranges;
}

}  // namespace

void ShapeOptions::declare(Options& options) {
  options.add("SIZES", "M N K [N K]...", words_,
              "The rows, such as 512 or 1-256,512,1024; then N and K of each weight matrix");
}

std::vector<Sizes> ShapeOptions::resolve(int64_t most) const {
  if (words_.size() < 3 || words_.size() % 2 == 0) {
    fail<UsageError>(
        "the sizes are M and then one or more pairs N K, such as 1-256 4096 4096; got {} of them",
        words_.size());
  }
  const std::vector<Range> rows = parse_ranges(words_.front());
  int64_t count = 0;
  for (const Range& range : rows) count += (range.last - range.first + 1) * (std::ssize(words_) / 2);
  if (count > most)
    fail<LimitError>("these sizes make {} problems, and one run takes at most {}", count, most);

  std::vector<Sizes> all;
  for (size_t index = 1; index < words_.size(); index += 2) {
    const std::optional<int64_t> n = parse_size(words_[index]);
    const std::optional<int64_t> k = parse_size(words_[index + 1]);
    if (!n || !k)
      fail<UsageError>("N and K are single sizes, got '{}' and '{}'", words_[index], words_[index + 1]);
    for (const Range& range : rows) {
      for (int64_t m = range.first; m <= range.last; ++m) all.push_back({m, *n, *k});
    }
  }
  return all;
}

}  // namespace warploom::cli

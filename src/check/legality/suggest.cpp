#include "check/legality/suggest.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

namespace warploom::legality {
namespace {

/// Longer words get no suggestion, which bounds the time that one takes.
constexpr size_t longest_word = 100;

/// Insertions, deletions, changes and swaps of neighbours. Letter case is free.
size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); };
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<size_t> above = row;
  std::vector<size_t> two_above = row;
  for (size_t i = 1; i <= a.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (same(a[i - 1], b[j - 1]) ? 0 : 1)});
      if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1])) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

void Suggester::consider(std::string_view candidate) {
  if (candidate == written_ || std::max(candidate.size(), written_.size()) > longest_word) return;
  // A word that lacks only its qualifier, as `evict_last` lacks `L2::`, is as good as right.
  const std::string_view unqualified = candidate.substr(candidate.rfind(':') + 1);
  const size_t distance = std::min(edit_distance(written_, candidate), edit_distance(written_, unqualified));
  if (distance < distance_ && distance <= std::max<size_t>(written_.size() / 3, 1)) {
    best_ = candidate;
    distance_ = distance;
  }
}

std::string Suggester::advice(std::string_view prefix) const {
  return best_.empty() ? "" : "; did you mean '" + std::string(prefix) + best_ + "'?";
}

std::string either(std::span<const std::string> words, std::string_view prefix) {
  std::string text;
  for (size_t i = 0; i < words.size(); ++i) {
    text.append(i == 0 ? "" : i + 1 == words.size() ? " or " : ", ").append(prefix).append(words[i]);
  }
  return text;
}

}  // namespace warploom::legality

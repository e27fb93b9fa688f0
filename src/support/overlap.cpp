#include "support/overlap.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <vector>

namespace warploom {
namespace {

constexpr int64_t most_search_steps = int64_t{1} << 20;

/// A sum of terms `step * count`, where each count has its own range.
class Sum {
 public:
  explicit Sum(size_t terms) { terms_.reserve(terms); }

  void add(int64_t step, int64_t least_count, int64_t most_count) {
    least_ += std::min(step * least_count, step * most_count);
    if (step == 0 || least_count == most_count) return;
    const auto same = std::ranges::find(terms_, std::abs(step), &Term::step);
    Term& term = same == terms_.end() ? terms_.emplace_back(Term{std::abs(step), 0}) : *same;
    term.most_count += most_count - least_count;
  }

  bool can_lie_in(int64_t low, int64_t high) {
    std::ranges::sort(terms_, {}, &Term::step);
    return search(terms_, low - least_, high - least_);
  }

 private:
  /// Its count starts at 0, and its step is positive.
  struct Term {
    int64_t step;
    int64_t most_count;
  };

  /// Tries those counts of the largest step that the smaller ones can make up for. In all usual layouts there
  /// are at most two.
  bool search(std::span<const Term> terms, int64_t low, int64_t high) {
    if (high < 0) return false;
    if (low <= 0) return true;
    int64_t most = 0;
    int64_t divisor = 0;
    for (const Term& term : terms) {
      most += term.step * term.most_count;
      divisor = std::gcd(divisor, term.step);
    }
    if (most < low || high - high % divisor < low) return false;
    const auto [step, most_count] = terms.back();
    const int64_t rest = most - step * most_count;
    for (int64_t count = std::min(most_count, high / step); count >= 0 && step * count + rest >= low;
         --count) {
      if (++steps_ > most_search_steps) return true;
      if (search(terms.first(terms.size() - 1), low - step * count, high - step * count)) return true;
    }
    return false;
  }

  std::vector<Term> terms_;
  int64_t least_ = 0;
  int64_t steps_ = 0;
};

bool is_empty(std::span<const StridedAxis> axes) {
  return std::ranges::any_of(axes, [](const StridedAxis& axis) { return axis.size == 0; });
}

}  // namespace

bool overlaps_itself(std::span<const StridedAxis> axes) {
  if (is_empty(axes)) return false;
  // Two indices differ first along some axis, and after it in any way.
  for (size_t first = 0; first < axes.size(); ++first) {
    if (axes[first].size == 1) continue;
    Sum distance(axes.size());
    distance.add(axes[first].stride, 1, axes[first].size - 1);
    for (const StridedAxis& axis : axes.subspan(first + 1))
      distance.add(axis.stride, 1 - axis.size, axis.size - 1);
    if (distance.can_lie_in(0, 0)) return true;
  }
  return false;
}

bool overlap(const StridedMemory& first, const StridedMemory& second) {
  if (is_empty(first.axes) || is_empty(second.axes)) return false;
  Sum distance(first.axes.size() + second.axes.size());
  for (const StridedAxis& axis : first.axes) distance.add(axis.stride * first.item_bytes, 0, axis.size - 1);
  for (const StridedAxis& axis : second.axes)
    distance.add(-axis.stride * second.item_bytes, 0, axis.size - 1);
  const int64_t gap = reinterpret_cast<intptr_t>(second.address) - reinterpret_cast<intptr_t>(first.address);
  return distance.can_lie_in(gap - first.item_bytes + 1, gap + second.item_bytes - 1);
}

}  // namespace warploom

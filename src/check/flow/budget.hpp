#pragma once

#include <cstddef>
#include <cstdint>

namespace warploom::analysis {

/// Keeps the analysis of a function linear in its size. Compiled code spends a few percent of this; only a
/// contrived function, such as one with thousands of registers live across thousands of blocks, runs out.
class Budget {
 public:
  struct Exhausted {};

  explicit Budget(size_t size) : left_(100'000 + 1000 * static_cast<int64_t>(size)) {}

  void spend(size_t steps) {
    left_ -= static_cast<int64_t>(steps);
    if (left_ < 0) throw Exhausted{};
  }

 private:
  int64_t left_;
};

}  // namespace warploom::analysis

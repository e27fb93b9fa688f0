#pragma once

#include <string>

#include "support/stopwatch.hpp"

namespace warploom::cli {

/// Shows on standard error how far a long job is: in one line that it rewrites on a terminal, else in a new
/// line every ten seconds. A job that ends within a second shows nothing.
class ProgressLine {
 public:
  explicit ProgressLine(std::string activity) : activity_(std::move(activity)) {}
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { clear(); }

  /// `share` is between 0 and 1.
  void show(double share);
  /// Erases the line, and starts the clock again for another job.
  void clear();

 private:
  std::string activity_;
  Stopwatch watch_;
  double elapsed_ = 0;
  double last_shown_ = 0;
};

}  // namespace warploom::cli

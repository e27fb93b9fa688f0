#pragma once

#include <span>
#include <string>
#include <string_view>

namespace warploom::legality {

/// Finds, among the candidates that it is shown, the one that a misspelt word was most likely meant to be.
class Suggester {
 public:
  explicit Suggester(std::string_view written) : written_(written) {}

  void consider(std::string_view candidate);
  /// Empty if none was close.
  const std::string& best() const { return best_; }
  /// "; did you mean 'PREFIXbest'?", or nothing.
  std::string advice(std::string_view prefix = "") const;

 private:
  std::string_view written_;
  std::string best_;
  size_t distance_ = SIZE_MAX;
};

/// "a", "a or b", "a, b or c", each after `prefix`.
std::string either(std::span<const std::string> words, std::string_view prefix = "");

}  // namespace warploom::legality

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/command.hpp"

namespace warploom::cli {

struct Sizes {
  int64_t m;
  int64_t n;
  int64_t k;
};

/// The positional arguments of a command that takes many problems: `M N K [N K]...`, where M is a list of
/// sizes and ranges, such as "1-256,512,1024".
class ShapeOptions {
 public:
  void declare(Options& options);

  /// Every M with each pair of N and K. Throws a LimitError if they are more than `most`.
  std::vector<Sizes> resolve(int64_t most) const;

 private:
  std::vector<std::string> words_;
};

}  // namespace warploom::cli

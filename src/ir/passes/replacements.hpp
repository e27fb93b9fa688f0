#pragma once

#include <utility>
#include <vector>

#include "ir/kernel.hpp"

namespace warploom::ir {

/// The values that a pass has replaced so far. Definitions precede uses, so one walk in program order that
/// applies this to each op renames them all.
class Replacements {
 public:
  void replace(Id old_value, Id new_value) {
    const auto index = static_cast<size_t>(old_value);
    while (current_.size() <= index) current_.push_back(static_cast<Id>(current_.size()));
    current_[index] = new_value;
  }

  void apply(Op& op) const {
    for (Id& operand : op.operands) {
      if (static_cast<size_t>(operand) < current_.size()) operand = current_[static_cast<size_t>(operand)];
    }
  }

 private:
  std::vector<Id> current_;
};

/// Replaces each region of an op by `rewrite(region)`, which may add ops to the kernel.
template <typename Rewrite>
void rewrite_regions(Kernel& kernel, Id id, Rewrite&& rewrite) {
  if (kernel[id].regions.empty()) return;
  std::vector<Block> regions = std::move(kernel[id].regions);
  for (Block& region : regions) region = rewrite(region);
  kernel[id].regions = std::move(regions);
}

}  // namespace warploom::ir

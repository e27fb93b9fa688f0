#pragma once

#include <vector>

#include "kernels/fold.hpp"
#include "kernels/matmul.hpp"
#include "kernels/repack.hpp"

namespace warploom::kernels {

/// The choices that decide what the matmul kernel reads and writes, and so which passes go before and after
/// it.
struct Route {
  MmaFamily family = MmaFamily::warpgroup;
  bool swapped = false;  ///< The problem's B is the instruction's A.
  int64_t parts = 1;     ///< Of K, whose sums meet in the workspace.

  bool operator==(const Route&) const = default;
};

/// A problem as the matmul kernel meets it on some route.
struct Setting {
  Route route;
  Workspace workspace;
  std::vector<Repack> repacks;
  Job job;
  std::vector<FoldJob> folds;

  Setting(Job problem, Route route);

  /// What the route fixes of the kernel's configuration.
  MatmulConfig base_config() const;

  /// The launches, with that kernel in the middle.
  Plan to_plan(const MatmulConfig& config, const LaunchTuning& tuning) &&;
};

}  // namespace warploom::kernels

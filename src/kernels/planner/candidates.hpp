#pragma once

#include <optional>
#include <vector>

#include "kernels/matmul.hpp"
#include "kernels/repack.hpp"

namespace warploom::kernels {

/// A plan before its launches are written out.
struct Candidate {
  MatmulConfig config;
  bool swapped = false;  ///< The problem's B is the instruction's A.
  LaunchTuning tuning;
  double seconds = 0;
};

/// A problem as one family of kernels meets it: after the operands that it cannot read have been repacked.
struct Setting {
  Job job;
  std::vector<Repack> repacks;

  Setting(const Problem& problem, MmaFamily family);
};

/// Every way to compute a problem whose output is not empty, with its estimated time, in no order.
std::vector<Candidate> enumerate_candidates(const Problem& problem, const Device& device);

/// Fills in what follows from a wgmma tile: whether its store is deferred, and as many stages and staging
/// slots as fit. Nothing if the tile does not fit the device.
std::optional<MatmulConfig> fit_to_device(MatmulConfig config, const Device& device);

Plan make_plan(const Problem& problem, const Candidate& candidate);

}  // namespace warploom::kernels

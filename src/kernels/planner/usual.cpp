#include "kernels/planner/usual.hpp"

#include <algorithm>

#include "kernels/parts/writer.hpp"

namespace warploom::kernels {
namespace {

struct UsualKernel {
  MmaShape tile;
  Split cluster;
  Cover cover;
  int resident_blocks;
  bool swapped;  ///< For a problem with few rows and many columns.
};

using enum Cover;

// Chosen greedily, to cover the timings of bench/sweep on random shapes.
// clang-format off
constexpr UsualKernel usual_kernels[] = {
  {{64, 16, 64},    {1, 1, 2}, none,        2, false},
  {{64, 16, 64},    {1, 2, 1}, none,        2, true},
  {{64, 16, 64},    {1, 2, 2}, none,        2, true},
  {{64, 16, 64},    {2, 1, 1}, none,        2, true},
  {{64, 16, 128},   {1, 1, 2}, none,        1, true},
  {{64, 16, 128},   {1, 1, 3}, none,        2, true},
  {{64, 32, 128},   {1, 1, 1}, none,        1, false},
  {{64, 32, 128},   {1, 1, 2}, none,        1, false},
  {{64, 32, 128},   {1, 1, 2}, none,        1, true},
  {{64, 48, 128},   {1, 1, 1}, none,        1, false},
  {{64, 64, 128},   {1, 1, 1}, none,        1, false},
  {{64, 64, 128},   {1, 1, 2}, none,        1, true},
  {{64, 64, 128},   {1, 2, 1}, none,        1, true},
  {{64, 80, 64},    {1, 2, 1}, none,        1, false},
  {{64, 80, 64},    {1, 2, 1}, none,        1, true},
  {{64, 80, 128},   {2, 1, 1}, none,        1, false},
  {{64, 128, 64},   {1, 1, 1}, second_team, 1, false},
  {{64, 128, 64},   {1, 2, 1}, none,        1, false},
  {{64, 128, 64},   {1, 2, 1}, none,        1, true},
  {{64, 128, 128},  {1, 1, 2}, none,        1, true},
  {{128, 64, 64},   {1, 2, 2}, none,        1, true},
  {{128, 80, 64},   {2, 1, 1}, deferral,    1, false},
  {{128, 96, 64},   {1, 2, 1}, deferral,    1, true},
  {{128, 96, 64},   {1, 2, 2}, none,        1, true},
  {{128, 96, 64},   {2, 1, 1}, deferral,    1, false},
  {{128, 112, 64},  {2, 1, 1}, deferral,    1, false},
  {{128, 128, 64},  {1, 2, 2}, none,        1, true},
  {{128, 128, 64},  {2, 1, 1}, deferral,    1, false},
  {{128, 144, 64},  {1, 2, 1}, deferral,    1, false},
  {{128, 144, 64},  {1, 2, 1}, deferral,    1, true},
  {{128, 144, 64},  {2, 1, 1}, deferral,    1, false},
  {{128, 144, 64},  {2, 1, 2}, none,        1, false},
  {{128, 160, 64},  {1, 1, 2}, none,        1, true},
  {{128, 160, 64},  {2, 1, 1}, deferral,    1, false},
  {{128, 160, 64},  {2, 1, 2}, none,        1, false},
  {{128, 176, 64},  {2, 1, 1}, deferral,    1, false},
  {{128, 176, 64},  {2, 1, 1}, deferral,    1, true},
  {{128, 192, 64},  {2, 1, 1}, deferral,    1, false},
  {{128, 208, 64},  {2, 1, 1}, deferral,    1, true},
  {{128, 224, 64},  {1, 2, 1}, deferral,    1, false},
  {{128, 224, 64},  {2, 1, 1}, deferral,    1, false},
  {{128, 240, 64},  {2, 1, 1}, deferral,    1, true},
  {{128, 256, 64},  {2, 1, 1}, deferral,    1, false},
  {{192, 112, 64},  {1, 2, 1}, deferral,    1, true},
  {{192, 144, 64},  {1, 2, 1}, deferral,    1, true},
  {{192, 176, 64},  {2, 1, 1}, deferral,    1, true},
};
// clang-format on

}  // namespace

double handicap(const MatmulConfig& config, const Route& route, const Job& job, bool repacks) {
  // These routes have few kernels of their own.
  if (config.family == MmaFamily::warp || route.parts > 1) return 1;
  const bool is_tall = job.n() <= 512 && job.m() > job.n();
  const bool is_thin = std::min(job.m(), job.n()) <= 256;
  // A heavier epilogue needs another cover, and can be cheaper one way round than the other.
  const bool is_aligned = Writer::is_asynchronous(*config.epilogue);
  const bool is_light = is_aligned && config.epilogue->is_plain();
  const bool is_usual = std::ranges::any_of(usual_kernels, [&](const UsualKernel& usual) {
    return usual.tile == config.tile && usual.cluster == config.cluster &&
           usual.resident_blocks == config.resident_blocks && (usual.cover == config.cover || !is_light) &&
           (usual.swapped == (route.swapped != is_tall) || !(is_light || is_thin));
  });
  // A model has a layer or two with misaligned rows, and dozens without.
  return is_usual ? 1 : is_aligned && !repacks ? 1.15 : 1.03;
}

}  // namespace warploom::kernels

#include "runtime/timing.hpp"

#include <algorithm>

#include "support/fail.hpp"
#include "support/integers.hpp"

namespace warploom {
namespace runtime {

RotatingOperands::RotatingOperands(const Gpu& gpu, const Problem& problem, const Trial& trial,
                                   int64_t workspace_bytes) {
  constexpr int64_t rotated_bytes = 200 << 20;
  constexpr int64_t most_copies = 512;
  const auto room = [](int64_t bytes) { return round_up(bytes, 1024); };
  const Footprint d = matrix_d(problem).footprint();
  const int64_t b_start = room(std::ssize(trial.a().storage()));
  const int64_t d_start = b_start + room(std::ssize(trial.b().storage()));
  const int64_t d_origin = d_start + room(-d.first_byte) + problem.d.alignment % 256;
  const int64_t pitch = room(d_origin + d.first_byte + d.bytes);
  // Only the inputs count, since it is their reading that the cache would speed up.
  const int64_t count =
      std::min({ceil_div(rotated_bytes, d_start), most_copies, ceil_div(8 * rotated_bytes, pitch)});

  const GpuMemory& all = memory_.emplace(gpu, pitch * count + workspace_bytes);
  for (int64_t start = 0; start < pitch * count; start += pitch) {
    all.upload(trial.a().storage(), start);
    all.upload(trial.b().storage(), start + b_start);
    std::byte* base = all.data() + start;
    operands_.push_back({base + trial.a().origin(), base + b_start + trial.b().origin(), base + d_origin,
                         all.data() + pitch * count});
  }
}

GpuGraph RotatingOperands::capture(const GpuStream& stream, int64_t launches,
                                   const std::function<void(const Operands&, Stream)>& launch) const {
  return {stream, [&] {
            for (int64_t index = 0; index < launches; ++index)
              launch(operands_[index % copies()], stream.get());
          }};
}

}  // namespace runtime

double time_launch(const Matmul& matmul) {
  if (!matmul.gpu()) fail("only a matmul on a GPU can be timed; this one is on the emulator");
  const Problem& problem = matmul.problem();
  if (matrix_d(problem).empty()) return 0;
  const runtime::Gpu& gpu = runtime::Gpu::get(*matmul.gpu());
  const runtime::RotatingOperands operands(gpu, problem, {problem, &gpu, TestData::normal, 0},
                                           matmul.workspace_bytes());
  const runtime::GpuStream stream(gpu);
  const auto launch = [&matmul](const Operands& each, Stream on) { matmul.launch(each, on); };

  // Replays of about 10 ms hide the graph's own start, and bring the clocks to where they stay.
  const runtime::GpuGraph single = operands.capture(stream, 1, launch);
  single.replay_seconds();
  const double rough = std::max(single.replay_seconds(), 1e-5);
  const int64_t launches = round_up(static_cast<int64_t>(10e-3 / rough) + 1, operands.copies());
  const runtime::GpuGraph graph = operands.capture(stream, launches, launch);
  std::vector<double> replays(rough > 0.1 ? 3 : 11);
  for (double& seconds : replays) seconds = graph.replay_seconds();
  std::ranges::sort(replays);
  return replays[replays.size() / 2] / static_cast<double>(launches);
}

}  // namespace warploom

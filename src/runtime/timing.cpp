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
  std::vector<int64_t> origins;
  int64_t pitch = 0;
  for (const ProblemBuffer& buffer : trial.buffers()) {
    const Footprint footprint = buffer.matrix.footprint();
    origins.push_back(round_up(pitch - footprint.first_byte, 1024));
    pitch = round_up(origins.back() + footprint.first_byte + footprint.bytes + 1, 1024);
  }
  // Only A and B count, since it is their reading that the cache would speed up.
  const int64_t read = matrix_a(problem).footprint().bytes + matrix_b(problem).footprint().bytes + 1;
  const int64_t count =
      std::min({ceil_div(rotated_bytes, read), most_copies, ceil_div(8 * rotated_bytes, pitch)});

  const GpuMemory& all = memory_.emplace(gpu, pitch * count + workspace_bytes);
  for (int64_t start = 0; start < pitch * count; start += pitch) {
    for (const auto& [index, input] : trial.inputs()) {
      const auto [first_byte, bytes] = input.matrix().footprint();
      all.upload(input.storage().subspan(input.origin() + first_byte, bytes),
                 start + origins[index] + first_byte);
    }
    operands_.push_back(trial.operands([&](size_t index) { return all.data() + start + origins[index]; }));
    operands_.back().workspace = all.data() + pitch * count;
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

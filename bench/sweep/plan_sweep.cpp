// Times many plans of many problems beside their estimates: the data that the planner's constants are fitted
// to.
//
//   plan_sweep [PLANS] < shapes.txt > timings.csv
//
// Each line of input is "M N K". The operands are bf16 and K-major, and the best PLANS estimates (32) are
// timed.

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <iostream>

#include "kernels/planner/candidates.hpp"
#include "runtime/gpu_plan.hpp"
#include "testbed.hpp"

namespace warploom::bench {
namespace {

/// Returns whether every plan was right.
bool sweep(const runtime::Gpu& gpu, const Testbed& testbed, const Problem& problem, size_t count) {
  const kernels::Job job = kernels::Job::from(problem);
  std::vector<kernels::Candidate> candidates =
      enumerate_candidates(job, gpu.device(), {}, kernels::Search::near_the_best);
  std::ranges::sort(candidates, {}, [](const kernels::Candidate& candidate) { return candidate.cost.total; });
  std::vector<kernels::Plan> plans(std::min(count, candidates.size()));
  for (size_t index = 0; index < plans.size(); ++index)
    plans[index] = make_plan(job, gpu.device(), candidates[index]);

  const std::vector<runtime::GpuPlan> loaded = runtime::GpuPlan::load_all(gpu, plans);
  std::vector<Testbed::Contender> contenders;
  contenders.reserve(loaded.size());
  for (const runtime::GpuPlan& plan : loaded)
    contenders.emplace_back(
        [&plan](const Operands& operands, Stream stream) { plan.launch(operands, stream); });
  const std::vector<double> seconds =
      testbed.time(problem, contenders, plans[0].estimated_seconds, 0.5e-3, 3);

  bool all_right = true;
  for (size_t index = 0; index < plans.size(); ++index) {
    const kernels::Cost& cost = candidates[index].cost;
    const bool is_right = testbed.is_right(problem, contenders[index]);
    all_right &= is_right;
    fmt::print("{},{},{},{},{:.2f},{:.2f},{:.2f},{:.2f},{:.2f},{}\n", problem.m, problem.n, problem.k,
               plans[index].choice, seconds[index] * 1e6, cost.total * 1e6, cost.multiprocessors * 1e6,
               cost.l2 * 1e6, cost.memory * 1e6, is_right);
  }
  return all_right;
}

}  // namespace
}  // namespace warploom::bench

int main(int argc, char** argv) try {
  using namespace warploom;
  const size_t count = argc > 1 ? std::max(std::stoul(argv[1]), 1UL) : 32;
  const runtime::Gpu& gpu = runtime::Gpu::get();
  const bench::Testbed testbed(gpu);
  std::puts("m,n,k,plan,us,estimate_us,multiprocessors_us,l2_us,memory_us,right");
  bool all_right = true;
  for (int64_t m = 0, n = 0, k = 0; std::cin >> m >> n >> k && std::min({m, n, k}) > 0;) {
    constexpr Element bf16 = Element::bf16;
    all_right &= bench::sweep(
        gpu, testbed, {m, n, k, row_major(bf16, k), column_major(bf16, k), row_major(bf16, n)}, count);
  }
  return all_right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "plan_sweep: %s\n", error.what());
  return 2;
}

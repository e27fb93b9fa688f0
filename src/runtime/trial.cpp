#include "runtime/trial.hpp"

#include <unistd.h>

#include "problem/random_data.hpp"
#include "support/fail.hpp"

namespace warploom::runtime {
namespace {

/// Refuses before anything is filled: the host would rather kill the process than fail an allocation.
const Problem& with_room_for(const Problem& problem, const Gpu* gpu) {
  const int64_t bytes = matrix_a(problem).footprint().bytes + matrix_b(problem).footprint().bytes +
                        matrix_d(problem).footprint().bytes;
  if (gpu != nullptr) GpuMemory::require(*gpu, bytes);
  const int64_t installed = ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE);
  if (bytes > installed) {
    fail<EnvironmentError>("out of host memory: the matrices take {} MiB, and this machine has {} MiB",
                           bytes >> 20, installed >> 20);
  }
  return problem;
}

void run_on_gpu(const Contender& contender, const GuardedMatrix& a, const GuardedMatrix& b, GuardedMatrix& d,
                GuardedMatrix& workspace) {
  const Gpu& gpu = *contender.gpu;
  const GpuMemory gpu_a(gpu, a.storage());
  const GpuMemory gpu_b(gpu, b.storage());
  const GpuMemory gpu_d(gpu, d.storage());
  const GpuMemory gpu_workspace(gpu, workspace.storage());
  contender.launch({gpu_a.data() + a.origin(), gpu_b.data() + b.origin(), gpu_d.data() + d.origin(),
                    gpu_workspace.data() + workspace.origin()},
                   nullptr);
  synchronize(gpu, nullptr);
  gpu_d.download(d.storage());
  gpu_workspace.download(workspace.storage());
}

}  // namespace

Trial::Trial(const Problem& problem, const Gpu* gpu, TestData data, uint64_t seed)
    : problem_(with_room_for(problem, gpu)),
      a_(matrix_a(problem)),
      b_(matrix_b(problem)),
      options_{.exact = data == TestData::exact, .seed = seed} {
  (options_.exact ? fill_exact : fill_normal)(a_, b_, seed);
}

Trial::Trial(const Problem& problem, const Gpu* gpu, const void* a, const void* b)
    : problem_(with_room_for(problem, gpu)), a_(matrix_a(problem)), b_(matrix_b(problem)) {
  copy({a_.matrix(), static_cast<const std::byte*>(a)}, a_.matrix(), a_.data());
  copy({b_.matrix(), static_cast<const std::byte*>(b)}, b_.matrix(), b_.data());
}

Trial::Outcome Trial::run(const Contender& contender) const {
  GuardedMatrix d(matrix_d(problem_));
  GuardedMatrix workspace({1, contender.workspace_bytes, {.element = Element::u8, .alignment = 256}});
  if (contender.gpu != nullptr) {
    run_on_gpu(contender, a_, b_, d, workspace);
  } else {
    contender.launch({a_.data(), b_.data(), d.data(), workspace.data()}, nullptr);
  }
  std::optional<Divergence> divergence = judge(contender.name, d, workspace);
  return {std::move(d), std::move(divergence)};
}

std::optional<Divergence> Trial::judge(const std::string& who, const GuardedMatrix& d,
                                       const GuardedMatrix& workspace) const {
  for (const auto& [memory, what] : {std::pair{&d, "output"}, std::pair{&workspace, "workspace"}}) {
    if (const auto offset = memory->first_stray_write()) {
      return Divergence{
          .message = fmt::format("{} wrote outside the {}, {} bytes from its address", who, what, *offset)};
    }
  }
  const std::optional<Mismatch> mismatch = verify(a_.view(), b_.view(), d.view(), options_);
  if (!mismatch) return std::nullopt;
  const auto [row, column, found, expected, tolerance] = *mismatch;
  if (d.is_poison(row, column)) {
    return Divergence{row, column, found, expected,
                      fmt::format("{} left D[{}, {}] unwritten", who, row, column)};
  }
  return Divergence{
      row, column, found, expected,
      fmt::format("{} gives D[{}, {}] = {}, and the reference {} +- {:.3g} before rounding to {}", who, row,
                  column, found, expected, tolerance, name(problem_.d.element))};
}

}  // namespace warploom::runtime

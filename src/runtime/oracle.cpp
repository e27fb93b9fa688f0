#include "warploom/oracle.hpp"

#include <algorithm>

#include "formats/codec.hpp"
#include "problem/validate.hpp"
#include "runtime/emulated_plan.hpp"
#include "runtime/gpu_plan.hpp"
#include "runtime/trial.hpp"
#include "support/fail.hpp"
#include "target/arch.hpp"

namespace warploom {
namespace runtime {
namespace {

constexpr const char* gpu_name = "the GPU";
constexpr const char* emulator_name = "the emulator";

Contender contender_for(const Matmul& matmul) {
  return {.name = matmul.gpu() ? gpu_name : emulator_name,
          .gpu = matmul.gpu() ? &Gpu::get(*matmul.gpu()) : nullptr,
          .workspace_bytes = matmul.workspace_bytes(),
          .launch = [&matmul](const Operands& operands, Stream stream) { matmul.launch(operands, stream); }};
}

std::optional<Divergence> first_different_bits(const MatrixView& on_gpu, const MatrixView& emulated) {
  const Element element = on_gpu.format.element;
  for (int64_t row = 0; row < on_gpu.rows; ++row) {
    for (int64_t column = 0; column < on_gpu.columns; ++column) {
      const uint64_t found = load_code(element, on_gpu.data, on_gpu.index(row, column));
      const uint64_t expected = load_code(element, emulated.data, emulated.index(row, column));
      if (found == expected) continue;
      return Divergence{
          row, column, decode(element, found), decode(element, expected),
          fmt::format("{} gives D[{}, {}] = {} ({:#x}), and {} {} ({:#x})", gpu_name, row, column,
                      decode(element, found), found, emulator_name, decode(element, expected), expected)};
    }
  }
  return std::nullopt;
}

OracleReport report(std::optional<Divergence> divergence, Verdict otherwise = Verdict::match) {
  const Verdict verdict = divergence ? Verdict::divergence : otherwise;
  return {verdict, std::move(divergence)};
}

}  // namespace

OracleReport run_oracle(const Problem& problem, const kernels::Plan& plan, Arch arch, const Gpu* gpu,
                        TestData data, uint64_t seed) {
  const Trial trial(problem, gpu, data, seed);
  const EmulatedPlan emulated_plan(problem, plan, gpu != nullptr ? gpu->device().arch : arch);
  std::vector<Diagnostic> findings;
  Trial::Outcome emulated =
      trial.run({emulator_name, nullptr, plan.workspace_bytes, [&](const Operands& operands, Stream) {
                   findings = emulated_plan.run(operands, EmulatedPlan::Checks::strict);
                 }});
  if (!findings.empty())
    return report(Divergence{.message = "the emulator finds " + to_string(findings.front())});
  // A kernel that is wrong here could hang a GPU, so it goes no further.
  if (emulated.divergence || gpu == nullptr)
    return report(std::move(emulated.divergence), Verdict::match_on_host_only);

  const GpuPlan gpu_plan(*gpu, plan);
  Trial::Outcome on_gpu =
      trial.run({gpu_name, gpu, plan.workspace_bytes,
                 [&](const Operands& operands, Stream stream) { gpu_plan.launch(operands, stream); }});
  if (on_gpu.divergence) return report(std::move(on_gpu.divergence));
  return report(first_different_bits(on_gpu.d.view(), emulated.d.view()));
}

}  // namespace runtime

bool is_verified_in_full(const Problem& problem) {
  return VerifyOptions().is_in_full(problem.m, problem.n, problem.k);
}

std::optional<Divergence> verify(const Matmul& matmul, TestData data, uint64_t seed) {
  const runtime::Contender contender = runtime::contender_for(matmul);
  return runtime::Trial(matmul.problem(), contender.gpu, data, seed).run(contender).divergence;
}

std::optional<Divergence> compute_and_verify(const Matmul& matmul, const Operands& host) {
  Problem unaligned = matmul.problem();
  unaligned.a.alignment = unaligned.b.alignment = unaligned.d.alignment = 1;
  validate_addresses(unaligned, host.a, host.b, host.d);
  const runtime::Contender contender = runtime::contender_for(matmul);
  auto outcome = runtime::Trial(matmul.problem(), contender.gpu, host.a, host.b).run(contender);
  copy(outcome.d.view(), outcome.d.matrix(), static_cast<std::byte*>(host.d));
  return std::move(outcome.divergence);
}

OracleReport run_oracle(const Problem& problem, const OracleOptions& options) {
  validate(problem);
  const runtime::Gpu* gpu = has_gpu() ? &runtime::Gpu::get() : nullptr;
  const Device device = options.device   ? *options.device
                        : gpu != nullptr ? gpu->device()
                                         : device_named("h100-sxm");
  if (gpu != nullptr && (!provides(gpu->device().arch, device.arch) ||
                         gpu->device().shared_bytes_per_block < device.shared_bytes_per_block)) {
    gpu = nullptr;
  }
  const std::vector<kernels::Plan> plans = kernels::rank_plans(problem, device);
  if (options.plan_rank < 0 || options.plan_rank >= std::ssize(plans)) {
    fail("this problem has {} plans on {}, counted from 0, so there is no plan {}", plans.size(), device.name,
         options.plan_rank);
  }
  return runtime::run_oracle(problem, plans[options.plan_rank], device.arch, gpu, options.data, options.seed);
}

}  // namespace warploom

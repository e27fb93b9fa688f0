#include "warploom/oracle.hpp"

#include <algorithm>

#include "formats/codec.hpp"
#include "problem/program.hpp"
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

std::optional<Divergence> first_different_bits(const Trial& trial, size_t buffer, const MatrixView& on_gpu,
                                               const MatrixView& emulated) {
  const Element element = on_gpu.format.element;
  for (int64_t line = 0; line < on_gpu.batch * on_gpu.rows; ++line) {
    const int64_t batch = line / on_gpu.rows;
    const int64_t row = line % on_gpu.rows;
    for (int64_t column = 0; column < on_gpu.columns; ++column) {
      const uint64_t found = load_code(element, on_gpu.slice(batch).data, on_gpu.index(row, column));
      const uint64_t expected = load_code(element, emulated.slice(batch).data, emulated.index(row, column));
      if (found == expected) continue;
      Divergence divergence{trial.buffers()[buffer].name, batch, row, column, decode(element, found),
                            decode(element, expected)};
      divergence.message = fmt::format("{} gives {} = {} ({:#x}), and {} {} ({:#x})", gpu_name,
                                       trial.name_element(buffer, batch, row, column), divergence.found,
                                       found, emulator_name, divergence.expected, expected);
      return divergence;
    }
  }
  return std::nullopt;
}

/// The manual bounds the approximate instructions and does not give their bits, so the emulator cannot
/// either.
bool is_approximate(const Problem& problem) {
  return std::ranges::any_of(program_of(problem).steps, [](const Step& step) {
    return step.function == Function::divide || step.function > Function::negate;
  });
}

OracleReport report(std::optional<Divergence> divergence, Verdict otherwise = Verdict::match) {
  const Verdict verdict = divergence ? Verdict::divergence : otherwise;
  return {verdict, std::move(divergence)};
}

}  // namespace

OracleReport run_oracle(const Problem& problem, const kernels::Plan& plan, Arch arch, const Gpu* gpu,
                        const OracleOptions& options) {
  Trial trial(problem, gpu, options.data, options.seed);
  if (!options.in_place.empty()) trial.compute_in_place(options.in_place);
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
  if (on_gpu.divergence || is_approximate(problem)) return report(std::move(on_gpu.divergence));
  for (const auto& [index, output] : on_gpu.outputs) {
    if (auto difference =
            first_different_bits(trial, index, output.view(), emulated.outputs.at(index).view())) {
      return report(std::move(difference));
    }
  }
  return report(std::nullopt);
}

}  // namespace runtime

bool is_verified_in_full(const Problem& problem) { return VerifyOptions().is_in_full(problem); }

std::optional<Divergence> verify(const Matmul& matmul, TestData data, uint64_t seed, const Operands& given) {
  const runtime::Contender contender = runtime::contender_for(matmul);
  return runtime::Trial(matmul.problem(), contender.gpu, data, seed, given).run(contender).divergence;
}

std::optional<Divergence> compute_and_verify(const Matmul& matmul, const Operands& host) {
  OperandRules(matmul.problem(), 0, false).check(host);
  const runtime::Contender contender = runtime::contender_for(matmul);
  auto outcome = runtime::Trial(matmul.problem(), contender.gpu, TestData::normal, 0, host).run(contender);
  for (const auto& [index, output] : outcome.outputs) {
    copy(output.view(), output.matrix(), static_cast<std::byte*>(const_cast<void*>(address_of(host, index))));
  }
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
  const std::vector<kernels::Plan> plans = kernels::rank_plans(problem, device, options.limits);
  if (options.plan_rank < 0 || options.plan_rank >= std::ssize(plans)) {
    fail("this problem has {} plans on {}, counted from 0, so there is no plan {}", plans.size(), device.name,
         options.plan_rank);
  }
  return runtime::run_oracle(problem, plans[options.plan_rank], device.arch, gpu, options);
}

}  // namespace warploom

// The order of the checker's work: parse, resolve, judge as ptxas does, then analyse each function.

#include <fmt/core.h>

#include <algorithm>

#include "check/analyses/analyses.hpp"
#include "check/check_module.hpp"
#include "check/legality/legality.hpp"
#include "check/options.hpp"
#include "ptx/parser.hpp"
#include "ptx/printer.hpp"

namespace warploom {
namespace {

using analysis::Operation;

struct Outcome {
  int registers = 0;
  bool multiplies = false;
};

Outcome analyse(const ptx::ResolvedFunction& function, bool has_errors, const CheckOptions& options,
                std::vector<Diagnostic>& findings) {
  using namespace analysis;
  Outcome outcome;
  try {
    Body body(function, findings);
    outcome.registers = check_register_pressure(body);
    if (options.expect_tile) outcome.multiplies = check_mma_count(body, *options.expect_tile);
    // A misspelt destination leaves a register unwritten, and one finding is enough for that.
    check_unwritten_reads(body, /*fragments_only=*/has_errors);
    check_fragment_origins(body);
    check_accumulators(body);
    check_wgmma_order(body);
    check_proxy_fences(body);
    check_async_copies(body);
    check_shared_accesses(body);
    check_barriers(body);
  } catch (const Budget::Exhausted&) {
    findings.push_back({.position = function.function->position,
                        .severity = Severity::warning,
                        .code = "analysis-incomplete",
                        .message = "this function's data flow is too tangled to follow in linear time; its "
                                   "errors are all reported, but not its warnings"});
  }
  return outcome;
}

std::vector<KernelSummary::MmaCount> count_mma(const ptx::ResolvedFunction& kernel) {
  using enum Operation;
  std::vector<ptx::MnemonicId> uses;
  for (size_t pc = 0; pc < kernel.forms.size(); ++pc) {
    const Operation operation = kernel.forms[pc] != nullptr ? kernel.forms[pc]->operation : call;
    if (analysis::mma_operations.has(operation) || analysis::tcgen05_mma_operations.has(operation)) {
      uses.push_back(kernel.function->instructions[pc].mnemonic);
    }
  }
  std::sort(uses.begin(), uses.end());
  std::vector<KernelSummary::MmaCount> counts;
  for (size_t index = 0; index < uses.size(); ++index) {
    if (index == 0 || uses[index] != uses[index - 1])
      counts.push_back({std::string(kernel.module->mnemonics()[uses[index]].text)});
    ++counts.back().count;
  }
  return counts;
}

/// Adds what no instruction asks for: a target no older than sm_75, unless the module's is, and a `.version`
/// that has that target.
std::pair<std::string, ptx::Version> least_header(const ptx::Module& module, ptx::Requirement needs) {
  constexpr int oldest = 75;
  needs &= ptx::Requirement::of({std::min(ptx::target_of(module).value_or(Arch{oldest}).number, oldest)});
  const std::vector<Arch> targets = needs.least_targets();
  return {needs.describe_targets(),
          std::max(needs.version(), targets.empty() ? ptx::Version{} : ptx::find_target(targets[0])->since)};
}

KernelSummary summarise(const ptx::ResolvedFunction& kernel, const legality::FunctionNeeds& needs,
                        int registers) {
  const auto [arch, version] = least_header(*kernel.module, needs.requirement);
  return {
      .name = kernel.module->text(kernel.function->name),
      .position = kernel.function->position,
      .registers = registers,
      .static_shared_bytes = static_cast<int64_t>(std::min<uint64_t>(needs.static_shared_bytes, INT64_MAX)),
      .mma = count_mma(kernel),
      .least_arch = arch,
      .least_version = fmt::format("{}.{}", version.major, version.minor)};
}

Diagnostic nothing_multiplies(Position position, Tile tile) {
  return {.position = position,
          .severity = Severity::warning,
          .code = "mma-count-mismatch",
          .message = fmt::format("a {}x{}x{} tile is expected, but there is no MMA instruction", tile.m,
                                 tile.n, tile.k),
          .fields = {{"expected", "unknown"}, {"actual", 0}}};
}

void judge(const ptx::Module& module, const CheckOptions& options, CheckReport& report) {
  const ptx::ResolvedModule resolved = ptx::resolve(module);
  legality::Verdict verdict = legality::judge(resolved, options.arch);
  report.unchecked = verdict.unchecked;
  std::vector<Position> errors;
  for (Diagnostic& diagnostic : verdict.diagnostics) {
    if (diagnostic.severity == Severity::error) errors.push_back(diagnostic.position);
    report.diagnostics.push_back(std::move(diagnostic));
  }
  std::sort(errors.begin(), errors.end());

  bool multiplies = false;
  for (size_t index = 0; index < module.functions.size(); ++index) {
    const ptx::Function& function = module.functions[index];
    if (!function.has_body) continue;
    const auto error = std::lower_bound(errors.begin(), errors.end(), function.position);
    const bool has_errors = error != errors.end() && *error <= function.end_position;
    const Outcome outcome = analyse(resolved.functions[index], has_errors, options, report.diagnostics);
    multiplies = multiplies || outcome.multiplies;
    if (function.is_kernel)
      report.kernels.push_back(
          summarise(resolved.functions[index], verdict.functions[index], outcome.registers));
  }
  if (options.expect_tile && !multiplies) {
    report.diagnostics.push_back(nothing_multiplies(
        report.kernels.empty() ? Position{1, 1} : report.kernels[0].position, *options.expect_tile));
  }
}

void finish(CheckReport& report, const CheckOptions& options) {
  std::erase_if(report.diagnostics, [&](const Diagnostic& diagnostic) {
    return (diagnostic.severity == Severity::note && !options.strict) ||
           std::find(options.ignore.begin(), options.ignore.end(), diagnostic.code) != options.ignore.end();
  });
  for (Diagnostic& diagnostic : report.diagnostics) diagnostic.file = options.file;
  std::stable_sort(report.diagnostics.begin(), report.diagnostics.end(),
                   [](const Diagnostic& a, const Diagnostic& b) { return a.position < b.position; });
}

}  // namespace

int CheckReport::count(Severity severity) const {
  return static_cast<int>(
      std::count_if(diagnostics.begin(), diagnostics.end(),
                    [&](const Diagnostic& diagnostic) { return diagnostic.severity == severity; }));
}

CheckReport check(std::string_view ptx, const CheckOptions& options) {
  validate(options);
  ptx::ParseResult parsed = ptx::parse(ptx);
  CheckReport report{.diagnostics = std::move(parsed.diagnostics)};
  if (parsed.whole) judge(parsed.module, options, report);
  finish(report, options);
  return report;
}

CheckReport check(const ptx::Module& module, const CheckOptions& options) {
  validate(options);
  CheckReport report;
  judge(module, options, report);
  finish(report, options);
  const bool has_positions = module.version_position.line != 0;
  return has_positions || report.diagnostics.empty() ? report : check(ptx::print(module), options);
}

}  // namespace warploom

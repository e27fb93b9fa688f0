// The parser, printer and checker within a process. check_speed.py times whole processes against ptxas.

#include <benchmark/benchmark.h>

#include "check/check_module.hpp"
#include "ptx/parser.hpp"
#include "ptx/printer.hpp"
#include "warploom/matmul.hpp"

namespace warploom {
namespace {

std::string kernel_for(const char* device) {
  constexpr int64_t size = 4096;
  const Problem problem{size,
                        size,
                        size,
                        row_major(Element::bf16, size),
                        column_major(Element::bf16, size),
                        row_major(Element::bf16, size)};
  return emit(problem, device_named(device), Stage::ptx);
}

template <typename Work>
void measure(benchmark::State& state, const char* device, Work work) {
  const std::string text = kernel_for(device);
  const ptx::Module module = ptx::parse_or_throw(text);
  for ([[maybe_unused]] const auto iteration : state) benchmark::DoNotOptimize(work(text, module));
  state.SetBytesProcessed(state.iterations() * static_cast<int64_t>(text.size()));
  state.counters["instructions"] = static_cast<double>(module.functions.at(0).instructions.size());
}

void parse(benchmark::State& state, const char* device) {
  measure(state, device, [](const std::string& text, const ptx::Module&) { return ptx::parse(text); });
}

void print(benchmark::State& state, const char* device) {
  measure(state, device, [](const std::string&, const ptx::Module& module) { return ptx::print(module); });
}

void check_module(benchmark::State& state, const char* device) {
  measure(state, device,
          [](const std::string&, const ptx::Module& module) { return check(module, {.strict = true}); });
}

BENCHMARK_CAPTURE(parse, h100, "h100-sxm")->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(print, h100, "h100-sxm")->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(check_module, h100, "h100-sxm")->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(check_module, a100, "a100")->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace warploom

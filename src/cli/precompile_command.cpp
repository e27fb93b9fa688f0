#include <fmt/core.h>

#include "cli/gemm_report.hpp"
#include "cli/problem_options.hpp"
#include "cli/progress_line.hpp"
#include "cli/shape_options.hpp"
#include "warploom/cache.hpp"

namespace warploom::cli {
namespace {

/// A few minutes of planning.
constexpr int64_t most_problems = 500'000;

class PrecompileCommand : public Command {
 public:
  void declare(Options& options) override {
    shapes_.declare(options);
    problem_options_.declare(options);
    device_options_.declare(options);
    options.add_examples(
        "Example, for the four weights of a Llama-3-8B layer:\n"
        "  WARPLOOM_CACHE_DIR=kernels warploom precompile --device h100-sxm \\\n"
        "      1-8192  6144 4096  4096 4096  28672 4096  4096 14336");
  }

  ExitStatus run(bool json) override {
    const std::vector<Sizes> shapes = shapes_.resolve(most_problems);
    const Device device = choose_device();
    Precompiler precompiler(device);
    {
      ProgressLine progress("planning");
      double planned = 0;
      for (const auto [m, n, k] : shapes) {
        precompiler.add(problem_options_.problem(m, n, k), problem_options_.limits());
        progress.show(++planned / static_cast<double>(shapes.size()));
      }
    }
    ProgressLine progress("assembling");
    const PrecompileReport report = precompiler.finish([&progress](double share) { progress.show(share); });
    progress.clear();
    (json ? print_json : print)(device, report, cache_status().folder);
    return ExitStatus::fine;
  }

 private:
  Device choose_device() const {
    if (std::optional<Device> named = device_options_.named()) return *named;
    // Guessing would fill a cache that the real GPU never hits.
    if (!has_gpu())
      throw UsageError("there is no GPU here, so name one with --device (see warploom devices)");
    return gpus().front();
  }

  static void print(const Device& device, const PrecompileReport& report, const std::string& folder) {
    fmt::print("device     {} ({})\nproblems   {}\n", device.name, name(device.arch), report.problems);
    fmt::print("kernels    {}, of which {} were new\n", report.kernels.size(), report.assembled);
    fmt::print("workspace  at most {} bytes\ncache      {}\n", report.most_workspace_bytes, folder);
    if (!report.open_to_others)
      fmt::print("           other users cannot enter it, unless you run chmod a+rx on it\n");
  }

  static void print_json(const Device& device, const PrecompileReport& report, const std::string& folder) {
    std::vector<JsonObject> kernels;
    kernels.reserve(report.kernels.size());
    for (const std::string& kernel : report.kernels) kernels.push_back(JsonObject().set("name", kernel));
    JsonObject json;
    json.set("device", to_json(device)).set("problems", report.problems).set("kernels", kernels);
    json.set("assembled", report.assembled).set("most_workspace_bytes", report.most_workspace_bytes);
    json.set("folder", folder).set("open_to_others", report.open_to_others).print();
  }

  ShapeOptions shapes_;
  ProblemOptions problem_options_;
  DeviceOptions device_options_;
};

}  // namespace

std::unique_ptr<Command> make_precompile_command() { return std::make_unique<PrecompileCommand>(); }

}  // namespace warploom::cli

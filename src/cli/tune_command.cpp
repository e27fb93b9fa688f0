#include <fmt/core.h>

#include <cstdio>

#include "cli/gemm_report.hpp"
#include "cli/problem_options.hpp"
#include "cli/progress_line.hpp"
#include "cli/shape_options.hpp"
#include "support/stopwatch.hpp"
#include "warploom/cache.hpp"
#include "warploom/tuning.hpp"

namespace warploom::cli {
namespace {

/// A couple of hours of tuning.
constexpr int64_t most_problems = 10'000;

void print_report(const Problem& problem, const TuneReport& report, double seconds) {
  fmt::print("{} x {} x {}: {:.3f} times the untuned speed, found in {:.2f} s\n", problem.m, problem.n,
             problem.k, report.speedup(), seconds);
  if (!report.plans.empty()) fmt::print("{:>12}{:>12}  plan\n", "us", "estimate");
  for (size_t index = 0; index < report.plans.size(); ++index) {
    const TunedPlan& plan = report.plans[index];
    fmt::print("{:12.2f}{:12.2f}  {}{}{}\n", plan.seconds * 1e6, plan.estimated_seconds * 1e6, plan.choice,
               index == 0 ? "  (untuned)" : "", index == report.winner ? "  (chosen)" : "");
  }
  std::fflush(stdout);
}

JsonObject report_to_json(const Problem& problem, const TuneReport& report, double seconds) {
  std::vector<JsonObject> plans;
  plans.reserve(report.plans.size());
  for (const TunedPlan& plan : report.plans) {
    plans.push_back(JsonObject()
                        .set("choice", plan.choice)
                        .set("seconds", plan.seconds)
                        .set("estimated_seconds", plan.estimated_seconds));
  }
  return JsonObject()
      .set("problem", to_json(problem))
      .set("plans", plans)
      .set("winner", report.winner)
      .set("speedup", report.speedup())
      .set("tuning_seconds", seconds);
}

class TuneCommand : public Command {
 public:
  void declare(Options& options) override {
    shapes_.declare(options);
    problem_options_.declare(options);
    options.add_examples(
        "Examples:\n"
        "  warploom tune 4096 4096 4096\n"
        "  warploom tune 1,16,512 6144 4096 4096 14336 --a f16");
  }

  ExitStatus run(bool json) override {
    std::vector<Problem> problems;
    for (const auto [m, n, k] : shapes_.resolve(most_problems))
      problems.push_back(problem_options_.problem(m, n, k));
    const Device gpu = gpus().front();
    // Making the context takes longer than tuning, and is no part of it.
    synchronize(nullptr);

    ProgressLine progress("tuning");
    std::vector<JsonObject> results;
    for (const Problem& problem : problems) {
      Stopwatch watch;
      const TuneReport report =
          tune(problem, {.limits = problem_options_.limits(), .progress = [&](double share) {
                           progress.show((static_cast<double>(results.size()) + share) /
                                         static_cast<double>(problems.size()));
                         }});
      const double seconds = watch.lap();
      results.push_back(report_to_json(problem, report, seconds));
      if (!json) {
        progress.clear();
        print_report(problem, report, seconds);
      }
      if (!report.plans.empty() && !report.stored) refuse_to_forget();
    }
    if (json) JsonObject().set("device", to_json(gpu)).set("tuned", results).print();
    return ExitStatus::fine;
  }

 private:
  [[noreturn]] static void refuse_to_forget() {
    const CacheStatus cache = cache_status();
    throw EnvironmentError("the choice cannot be stored: " + (cache.unused_because.empty()
                                                                  ? cache.folder + " cannot be written"
                                                                  : cache.unused_because));
  }

  ShapeOptions shapes_;
  ProblemOptions problem_options_;
};

}  // namespace

std::unique_ptr<Command> make_tune_command() { return std::make_unique<TuneCommand>(); }

}  // namespace warploom::cli

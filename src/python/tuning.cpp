#include "tuning.hpp"

#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>

#include "bindings.hpp"
#include "runtime/tuned_plans.hpp"
#include "support/fail.hpp"
#include "view.hpp"
#include "warploom/cache.hpp"
#include "warploom/tuning.hpp"

namespace nb = nanobind;

namespace warploom::python {
namespace {

/// A `warploom._tune.Session`, which that module keeps alive while it is set here. It is not for one thread
/// alone, because autograd runs a backward pass on threads of its own.
nb::handle current_session;

nb::object swap_session(nb::handle session) {
  nb::object previous = current_session ? nb::borrow(current_session) : nb::none();
  current_session = session.is_none() ? nb::handle() : session;
  return previous;
}

}  // namespace

void tune_if_asked(const Problem& problem, const PlanLimits& limits, int gpu, Stream stream) {
  if (!current_session) return;
  if (gpu == View::host) fail("tune times kernels on a GPU, but these arrays are on the CPU");
  const nb::object session = nb::borrow(current_session);
  const std::string subject = runtime::tuning_subject(problem, gpus().at(gpu), limits);
  if (!nb::cast<bool>(session.attr("begin")(subject))) return;

  TuneReport report;
  {
    const nb::gil_scoped_release unlocked;
    synchronize(stream, gpu);
    report = tune(problem, {.limits = limits, .gpu = gpu, .progress = [&](double share) {
                              const nb::gil_scoped_acquire locked;
                              session.attr("show")(problem.m, problem.n, problem.k, share);
                            }});
  }
  nb::dict seconds;
  for (const TunedPlan& plan : report.plans) seconds[nb::cast(plan.choice)] = plan.seconds;
  session.attr("finish")(problem.m, problem.n, problem.k, problem.batch,
                         report.plans.at(report.winner).choice, report.speedup(), seconds, report.stored);
}

void bind_tuning(nb::module_& module) {
  using namespace nb::literals;
  module.def("swap_tuning_session", swap_session, "session"_a.none());
  module.def("forbid_compiling", forbid_compiling, "forbidden"_a = true,
             "Makes it an EnvironmentError to need a kernel that is neither loaded nor in the cache.");
  module.def("clear_cache", clear_cache, "Removes every cubin and tuned choice from the disk cache.");
}

}  // namespace warploom::python

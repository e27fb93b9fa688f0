#include "warploom/emulate.hpp"

#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include "bindings.hpp"
#include "kernel_arguments.hpp"
#include "warploom/check.hpp"

namespace warploom::python {
namespace {

using Sizes = std::array<uint32_t, 3>;

Dim3 to_dim3(const Sizes& sizes) { return {sizes[0], sizes[1], sizes[2]}; }

/// `settings` is a `warploom._emulate.Settings`, whose values are already in range.
nb::object emulate_text(const nb::bytes& ptx, const nb::tuple& arguments, const nb::dict& variables,
                        nb::handle settings) {
  const auto read = [settings]<typename T>(const char* name, const T& otherwise) {
    const nb::object value = nb::getattr(settings, nb::str(name));
    return value.is_none() ? otherwise : nb::cast<T>(value);
  };
  HostLaunch launch{.kernel = read("kernel", std::string()),
                    .shape = {.grid = to_dim3(read("grid", Sizes())),
                              .block = to_dim3(read("block", Sizes())),
                              .cluster = to_dim3(read("cluster", Sizes())),
                              .shared_bytes = read("shared_bytes", uint32_t{0})}};
  const KernelArguments held(arguments, variables, launch);

  const EmulationLimits usual;
  EmulationOptions options{.file = read("file", std::string()),
                           .strict = read("strict", false),
                           .check_ordering = read("check_ordering", true),
                           .limits = {.steps = read("max_steps", usual.steps),
                                      .threads = read("max_threads", usual.threads),
                                      .memory_bytes = read("max_memory_bytes", usual.memory_bytes)},
                           .on_progress = [](const EmulationProgress& /*progress*/) {
                             poll_signals();
                             return true;
                           }};
  if (const std::string arch = read("arch", std::string()); !arch.empty()) options.arch = parse_arch(arch);

  const std::string_view source(ptx.c_str(), ptx.size());
  Emulation run;
  {
    const nb::gil_scoped_release unlocked;
    run = emulate(source, launch, options);
  }
  nb::dict conflicts;
  for (const BankConflicts& each : run.bank_conflicts) conflicts[nb::int_(each.line)] = each.conflicts;
  return nb::module_::import_("warploom._emulate")
      .attr("Emulation")(run.passed, name(run.arch), to_python(run.diagnostics), to_text(run.printed),
                         conflicts, run.thread_instructions, to_text(render(run.diagnostics, source)));
}

}  // namespace

void bind_emulate(nb::module_& module) { module.def("emulate", emulate_text); }

}  // namespace warploom::python

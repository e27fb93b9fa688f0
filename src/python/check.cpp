#include "warploom/check.hpp"

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings.hpp"

namespace nb = nanobind;

namespace warploom::python {
namespace {

nb::tuple summaries_to_python(const std::vector<KernelSummary>& kernels, nb::handle make) {
  nb::list converted;
  for (const KernelSummary& kernel : kernels) {
    nb::dict mma;
    for (const auto& [instruction, count] : kernel.mma) mma[instruction.c_str()] = count;
    converted.append(make(kernel.name, kernel.position.line, kernel.registers, kernel.static_shared_bytes,
                          mma, kernel.least_arch, kernel.least_version));
  }
  return nb::tuple(converted);
}

nb::object check_text(const nb::bytes& ptx, std::string file, const std::optional<std::string>& arch,
                      const std::optional<std::string>& expect_tile, bool strict,
                      std::vector<std::string> ignore) {
  CheckOptions options{.file = std::move(file), .strict = strict, .ignore = std::move(ignore)};
  if (arch) options.arch = parse_arch(*arch);
  if (expect_tile) options.expect_tile = parse_tile(*expect_tile);
  const std::string_view source(ptx.c_str(), ptx.size());

  CheckReport report;
  {
    const nb::gil_scoped_release unlocked;
    report = check(source, options);
  }
  const nb::object types = nb::module_::import_("warploom._check");
  return types.attr("CheckReport")(to_python(report.diagnostics),
                                   summaries_to_python(report.kernels, nb::getattr(types, "KernelSummary")),
                                   report.unchecked, to_text(render(report.diagnostics, source)));
}

}  // namespace

void bind_check(nb::module_& module) {
  using namespace nb::literals;
  module.def("check", check_text, "ptx"_a, "file"_a, "arch"_a.none(), "expect_tile"_a.none(), "strict"_a,
             "ignore"_a);
}

}  // namespace warploom::python

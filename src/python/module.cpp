#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <exception>

#include "bindings.hpp"
#include "view.hpp"
#include "warploom/error.hpp"
#include "warploom/matmul.hpp"

namespace nb = nanobind;

namespace warploom::python {
namespace {

void raise(const char* class_name, const Error& error) {
  PyErr_SetObject(nb::module_::import_("warploom._errors").attr(class_name).ptr(),
                  to_text(error.what()).ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputTypeError& error) {
    raise("InputTypeError", error);
  } catch (const LimitError& error) {
    raise("LimitError", error);
  } catch (const InputError& error) {
    raise("InputError", error);
  } catch (const EnvironmentError& error) {
    raise("EnvironmentError", error);
  } catch (const Error& error) {
    raise("InternalError", error);
  }
}

}  // namespace

nb::str to_text(std::string_view bytes) {
  PyObject* text =
      PyUnicode_DecodeUTF8(bytes.data(), static_cast<Py_ssize_t>(bytes.size()), "backslashreplace");
  if (!text) throw nb::python_error();
  return nb::steal<nb::str>(text);
}

nb::tuple to_python(std::span<const Diagnostic> diagnostics) {
  const nb::object make = nb::module_::import_("warploom._diagnostic").attr("Diagnostic");
  nb::list converted;
  for (const Diagnostic& each : diagnostics) {
    nb::dict fields;
    for (const Field& field : each.fields) {
      const auto* text = std::get_if<std::string>(&field.value);
      fields[field.name.c_str()] =
          text ? nb::object(to_text(*text)) : nb::int_(std::get<int64_t>(field.value));
    }
    converted.append(make(to_text(each.file), each.position.line, each.position.column,
                          name_of(each.severity), each.code, to_text(each.message), fields));
  }
  return nb::tuple(converted);
}

void poll_signals() {
  const nb::gil_scoped_acquire locked;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

}  // namespace warploom::python

NB_MODULE(_core, module) {
  using namespace warploom::python;
  // What the hot path looks up once is kept until the process ends.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.attr("__version__") = WARPLOOM_VERSION;
  module.def("has_gpu", warploom::has_gpu, "Whether there is an NVIDIA driver, and a GPU that it can use.");
  bind_products(module);
  bind_expressions(module);
  bind_tuning(module);
  bind_check(module);
  bind_emulate(module);
}

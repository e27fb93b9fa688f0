#pragma once

#include <nanobind/nanobind.h>

#include <span>
#include <string_view>

#include "warploom/diagnostic.hpp"

namespace warploom::python {

void bind_products(nanobind::module_& module);
void bind_expressions(nanobind::module_& module);
void bind_tuning(nanobind::module_& module);
void bind_check(nanobind::module_& module);
void bind_emulate(nanobind::module_& module);

/// For text that may quote a user's file: bytes that are not UTF-8 become escapes.
nanobind::str to_text(std::string_view bytes);

/// A tuple of `warploom.Diagnostic`.
nanobind::tuple to_python(std::span<const Diagnostic> diagnostics);

/// Runs Python's signal handlers from code that has released the GIL, so that Ctrl-C throws.
void poll_signals();

}  // namespace warploom::python

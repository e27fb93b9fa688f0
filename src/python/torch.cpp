#include "torch.hpp"

#include <nanobind/stl/string_view.h>

namespace warploom::python::torch {
namespace {

/// Looked up once, and kept until the process ends.
struct Autograd {
  nb::handle is_grad_enabled;
  nb::handle forward_ad;
  nb::handle increment_version;
};

const Autograd& autograd() {
  // Guarded by the GIL. A static's own guard could deadlock with it.
  static Autograd found;
  if (!found.increment_version) {
    const nb::object torch = nb::module_::import_("torch");
    const nb::object module = torch.attr("autograd");
    found = {nb::getattr(torch, "is_grad_enabled").release(), nb::getattr(module, "forward_ad").release(),
             nb::getattr(module.attr("graph"), "increment_version").release()};
  }
  return found;
}

}  // namespace

bool needs_recording(std::initializer_list<const Tensor*> tensors) {
  const bool may_have_tangents = nb::cast<int>(autograd().forward_ad.attr("_current_level")) >= 0;
  bool requires_grad = false;
  for (const Tensor* tensor : tensors) {
    if (!tensor) continue;
    if (may_have_tangents) tensor->framework->adapter().attr("refuse_tangent")(tensor->array, tensor->name);
    requires_grad = requires_grad || nb::cast<bool>(tensor->array.attr("requires_grad"));
  }
  return requires_grad && nb::cast<bool>(autograd().is_grad_enabled());
}

bool is_lazily_negated(const Tensor& tensor) { return nb::cast<bool>(tensor.array.attr("is_neg")()); }

void mark_modified(const Tensor& tensor) { autograd().increment_version(tensor.array); }

}  // namespace warploom::python::torch

#include "torch.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <bit>

#include "support/fail.hpp"

namespace warploom::python::torch {
namespace {

/// Members of `warploom._torch`, looked up once and kept until the process ends.
struct Calls {
  nb::handle is_grad_enabled;
  nb::handle forward_ad;
  nb::handle increment_version;
  nb::handle is_jit_tracing;
  nb::handle count_dispatch_modes;
  nb::handle current_gpu;
  nb::handle empty_on_cpu;
  nb::handle empty_on_gpu;
  nb::handle dtypes;
};

const Calls& calls() {
  // Guarded by the GIL. A static's own guard could deadlock with it.
  static Calls found;
  if (!found.dtypes) {
    const nb::object module = nb::module_::import_("warploom._torch");
    const auto get = [&module](const char* name) { return nb::getattr(module, nb::str(name)).release(); };
    found = {get("is_grad_enabled"), get("forward_ad"),           get("increment_version"),
             get("is_jit_tracing"),  get("count_dispatch_modes"), get("current_gpu"),
             get("empty_on_cpu"),    get("empty_on_gpu"),         nb::dict().release()};
  }
  return found;
}

nb::handle torch_dtype(dlpack::DataType type) {
  const nb::int_ key(std::bit_cast<uint32_t>(type));
  if (PyObject* known = PyDict_GetItem(calls().dtypes.ptr(), key.ptr())) return known;
  nb::object dtype = nb::module_::import_("torch").attr(nb::cast(dtype_name(type)));
  calls().dtypes[key] = dtype;
  return dtype.ptr();
}

}  // namespace

bool can_allocate_directly(int gpu) {
  if (gpu == View::host) return !calls().empty_on_cpu.is_none();
  static const bool is_the_only_gpu = gpus().size() == 1;
  return !calls().empty_on_gpu.is_none() && (is_the_only_gpu || nb::cast<int>(calls().current_gpu()) == gpu);
}

nb::object allocate_directly(const Shape& shape, dlpack::DataType type, int gpu) {
  Shape strides = shape;
  int64_t items = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = items;
    if (__builtin_mul_overflow(items, std::max<int64_t>(shape[axis], 1), &items)) {
      fail<LimitError>("a result of shape {} is too large", to_string(shape));
    }
  }
  const nb::handle empty = gpu == View::host ? calls().empty_on_cpu : calls().empty_on_gpu;
  return empty(to_tuple(shape), to_tuple(strides), torch_dtype(type));
}

void refuse_tracing() {
  if (nb::cast<bool>(calls().is_jit_tracing()) || nb::cast<int>(calls().count_dispatch_modes()) > 0) {
    nb::module_::import_("warploom._torch").attr("refuse_tracing")();
  }
}

GradientNeeds::GradientNeeds()
    : may_have_tangents_(nb::cast<int>(calls().forward_ad.attr("_current_level")) >= 0),
      is_grad_enabled_(nb::cast<bool>(calls().is_grad_enabled())) {}

void GradientNeeds::add(const Tensor& tensor) {
  if (may_have_tangents_) tensor.framework->adapter().attr("refuse_tangent")(tensor.array, tensor.name);
  if (is_grad_enabled_ && !must_be_recorded_)
    must_be_recorded_ = nb::cast<bool>(tensor.array.attr("requires_grad"));
}

bool is_lazily_negated(const Tensor& tensor) { return nb::cast<bool>(tensor.array.attr("is_neg")()); }

void mark_modified(const Tensor& tensor) { calls().increment_version(tensor.array); }

}  // namespace warploom::python::torch

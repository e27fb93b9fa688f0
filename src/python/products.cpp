#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <optional>

#include "batches.hpp"
#include "bindings.hpp"
#include "formats/element.hpp"
#include "framework.hpp"
#include "support/fail.hpp"
#include "support/integers.hpp"
#include "torch.hpp"
#include "tuning.hpp"

namespace warploom::python {
namespace {

constexpr int64_t workspace_alignment = 256;

/// The arrays of one call of `matmul` or `linear`.
struct Call {
  Tensor a;
  Tensor b;
  std::optional<Tensor> bias;
  std::optional<Tensor> out;
  bool is_linear;

  Factors factors() const { return {a, b, is_linear}; }
};

const Tensor* if_given(const std::optional<Tensor>& tensor) { return tensor ? &*tensor : nullptr; }

Tensor read_input(nb::handle array, std::string_view argument) {
  Tensor tensor = read_tensor(array, argument);
  if (tensor.framework->is_torch() && torch::is_lazily_negated(tensor)) {
    return read_tensor(array.attr("resolve_neg")(), argument);
  }
  return tensor;
}

void check_same_place(const Tensor& first, const Tensor& other) {
  const nb::handle adapter = first.framework->adapter();
  if (!adapter.is(other.framework->adapter())) {
    fail<InputTypeError>("{} and {} must be arrays of the same library, but are {} and {} arrays", first.name,
                         other.name, nb::cast<std::string>(adapter.attr("name")),
                         nb::cast<std::string>(other.framework->adapter().attr("name")));
  }
  if (first.gpu != other.gpu) {
    fail("{} and {} must be on the same device, but are on {} and {}", first.name, other.name, first.device(),
         other.device());
  }
}

void check_inputs(const Call& call) {
  for (const Tensor* other : {&call.b, if_given(call.bias), if_given(call.out)}) {
    if (other) check_same_place(call.a, *other);
  }
  if (call.a.element() != call.b.element()) {
    fail<InputTypeError>("{} and {} must have the same dtype, but have {} and {}", call.a.name, call.b.name,
                         dtype_name(call.a.type), dtype_name(call.b.type));
  }
}

void check_bias(const Tensor& bias, const Shape& shape) {
  const Element element = bias.element();
  if (element != Element::bf16 && element != Element::f16 && element != Element::f32) {
    fail<InputTypeError>("bias must be bfloat16, float16 or float32, but is {}", dtype_name(bias.type));
  }
  bool broadcasts = bias.axes.size() <= shape.size();
  for (size_t back = 1; broadcasts && back <= bias.axes.size(); ++back) {
    const int64_t size = bias.axes[bias.axes.size() - back].size;
    broadcasts = size == 1 || size == shape[shape.size() - back];
  }
  if (!broadcasts)
    fail("bias {} does not broadcast to the result {}", to_string(bias.shape()), to_string(shape));
}

void check_out(const Call& call, const Shape& shape) {
  const Tensor& out = *call.out;
  if (out.shape() != shape) {
    fail("out must have the result's shape {}, but has {}", to_string(shape), to_string(out.shape()));
  }
  if (out.read_only) fail("out is read-only");
  if (out.framework->is_torch() && torch::is_lazily_negated(out)) fail("out is a lazily negated view");
  if (overlaps_itself(out.axes)) fail("out overlaps itself: several of its elements share their memory");
  for (const Tensor* input : {&call.a, &call.b, if_given(call.bias)}) {
    if (input && overlap(out.memory(), input->memory())) fail("out overlaps {}", input->name);
  }
}

Element parse_out_dtype(nb::handle dtype) {
  // Guarded by the GIL, and never destroyed. It only holds spellings that are right, so it stays small.
  static PyObject* const known = PyDict_New();
  if (PyObject* number = PyDict_GetItem(known, dtype.ptr()))
    return static_cast<Element>(nb::cast<int>(nb::handle(number)));
  const nb::object name = nb::module_::import_("warploom._frameworks").attr("dtype_name")(dtype);
  try {
    const Element element = parse_element(nb::cast<std::string_view>(name));
    nb::borrow(known)[dtype] = static_cast<int>(element);
    return element;
  } catch (const InputError& error) {
    fail<InputTypeError>("out_dtype: {}", error.what());
  }
}

Element result_element(const Call& call, nb::handle out_dtype) {
  if (out_dtype.is_none()) return (call.out ? *call.out : call.a).element();
  const Element element = parse_out_dtype(out_dtype);
  if (call.out && call.out->element() != element) {
    fail<InputTypeError>("out has dtype {}, but out_dtype is {}", dtype_name(call.out->type),
                         dtype_name(dtype_of(element, "out_dtype")));
  }
  return element;
}

Matmul compile(const Problem& problem, int gpu) {
  if (gpu != View::host) return Matmul::on_gpu(problem, gpu);
  return Matmul::on_emulator(problem, device_named("h100-sxm"),
                             [](double /*share_done*/) { poll_signals(); });
}

/// From the caller's library, which knows when the stream is done with it and what a captured graph must
/// keep.
Tensor allocate_workspace(const Tensor& like, int64_t bytes) {
  Shape shape;
  shape.push_back(ceil_div(bytes + workspace_alignment, like.item_bytes()));
  return like.framework->allocate(like, shape, like.type);
}

void multiply(const Call& call, const Tensor& d) {
  if (d.empty()) return;
  const Framework& framework = *call.a.framework;
  const bool on_gpu = d.gpu != View::host;
  Stream stream = on_gpu ? framework.stream(call.a) : nullptr;
  Batches batches = split_into_batches(call.factors(), d);
  tune_if_asked(batches.problem, {}, d.gpu, stream);
  std::optional<Tensor> workspace;

  // Compiling, a full launch queue and the emulator all take long enough to let other threads run.
  const nb::gil_scoped_release unlocked;
  const Matmul matmul = compile(batches.problem, d.gpu);
  if (matmul.workspace_bytes() > 0) {
    const nb::gil_scoped_acquire locked;
    workspace = allocate_workspace(call.a, matmul.workspace_bytes());
    const auto address = reinterpret_cast<uintptr_t>(workspace->data);
    batches.first.workspace = workspace->data + (round_up(address, workspace_alignment) - address);
  }
  for (int64_t batch = 0, count = batches.count(); batch < count; ++batch) {
    if (!on_gpu) poll_signals();
    matmul.launch(batches.operands(batch), stream);
  }
  if (on_gpu && !framework.is_stream_ordered()) synchronize(stream, d.gpu);
}

nb::object array_or_none(const std::optional<Tensor>& tensor) { return tensor ? tensor->array : nb::none(); }

nb::object compute(const Call& call, nb::handle out_dtype) {
  const Framework& framework = *call.a.framework;
  check_inputs(call);
  if (framework.is_torch() &&
      torch::needs_recording({&call.a, &call.b, if_given(call.bias), if_given(call.out)})) {
    return framework.adapter().attr("record")(call.a.array, call.b.array, array_or_none(call.bias),
                                              array_or_none(call.out), out_dtype, call.is_linear);
  }
  const Shape shape = result_shape(call.factors());
  const Element element = result_element(call, out_dtype);
  const dlpack::DataType type = dtype_of(element, "out_dtype");
  if (call.out) {
    check_out(call, shape);
    if (framework.is_torch()) torch::mark_modified(*call.out);
  }

  if (call.bias) {
    // The sums stay in f32 until the bias has joined them, so that the result is rounded once.
    check_bias(*call.bias, shape);
    if (!info(element).is_float())
      fail<InputTypeError>("with a bias, the result cannot be {}", dtype_name(type));
    const Tensor sums = framework.allocate(call.a, shape, dtype_of(Element::f32, "the sums"));
    multiply(call, sums);
    return framework.adapter().attr("add_bias")(sums.array, call.bias->array, dtype_name(type),
                                                array_or_none(call.out));
  }
  const Tensor result = call.out ? *call.out : framework.allocate(call.a, shape, type);
  multiply(call, result);
  return result.array;
}

std::optional<Tensor> read_out(nb::handle out) {
  return out.is_none() ? std::nullopt : std::optional(read_tensor(out, "out"));
}

nb::object matmul(nb::handle a, nb::handle b, nb::handle out, nb::handle out_dtype) {
  return compute({read_input(a, "a"), read_input(b, "b"), std::nullopt, read_out(out), false}, out_dtype);
}

nb::object linear(nb::handle x, nb::handle w, nb::handle bias, nb::handle out, nb::handle out_dtype) {
  const Call call{read_input(x, "x"), read_input(w, "w"),
                  bias.is_none() ? std::nullopt : std::optional(read_input(bias, "bias")), read_out(out),
                  true};
  if (call.b.axes.size() > 2)
    fail("w must have the shape (N, K) or (K,), but has {}", to_string(call.b.shape()));
  return compute(call, out_dtype);
}

constexpr const char* matmul_doc =
    R"(The matrix product `a @ b`, with the shapes and broadcasting of `torch.matmul`.

The operands are bfloat16 or float16 arrays of one library and on one device: PyTorch, NumPy, CuPy, JAX or any
other that speaks DLPack. Products are summed in f32. On a GPU the work is queued on the library's current
stream; on the CPU the emulator runs the same kernels, and gives the bits that an H100 would.

Args:
    a: Shape (..., M, K), or (K,).
    b: Shape (..., K, N), or (K,).
    out: Where to write the result. It may be a strided view, but may not overlap an input or itself.
    out_dtype: bfloat16, float16 or float32, as a dtype or by name. The default is that of `out`, else of `a`.

Returns:
    `out`, or else a new array of the operands' kind. A torch result takes part in autograd.)";

constexpr const char* linear_doc = R"(A linear layer, `x @ w.T + bias`, as `torch.nn.functional.linear`.

Arrays, `out` and `out_dtype` are as for `matmul`.

Args:
    x: Shape (..., K).
    w: Shape (N, K), or (K,).
    bias: Shape (N,), or any that broadcasts to the result. It is added in f32, before the one rounding.)";

}  // namespace

void bind_products(nb::module_& module) {
  using namespace nb::literals;
  // None is let in, so that it gets the same message as any other argument that is no array.
  module.def("matmul", matmul, "a"_a.none(), "b"_a.none(), nb::kw_only(), "out"_a = nb::none(),
             "out_dtype"_a = nb::none(), matmul_doc);
  module.def("linear", linear, "x"_a.none(), "w"_a.none(), "bias"_a = nb::none(), nb::kw_only(),
             "out"_a = nb::none(), "out_dtype"_a = nb::none(), linear_doc);
}

}  // namespace warploom::python

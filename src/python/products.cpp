#include <nanobind/nanobind.h>

#include <algorithm>
#include <optional>

#include "batches.hpp"
#include "bindings.hpp"
#include "call.hpp"
#include "support/integers.hpp"
#include "torch.hpp"
#include "tuning.hpp"

namespace warploom::python {
namespace {

using namespace nb::literals;

constexpr int64_t workspace_alignment = 256;

Matmul compile(const Problem& problem, int gpu, const PlanLimits& limits) {
  if (gpu != View::host) return Matmul::on_gpu(problem, gpu, limits);
  return Matmul::on_emulator(
      problem, device_named("h100-sxm"), [](double /*share_done*/) { poll_signals(); }, limits);
}

/// From the caller's library, which knows when the stream is done with it and what a captured graph must
/// keep.
Tensor allocate_workspace(const Tensor& like, int64_t bytes) {
  Shape shape;
  shape.push_back(ceil_div(bytes + workspace_alignment, like.item_bytes()));
  return like.framework->allocate(like, shape, like.type);
}

void launch(const Call& call) {
  const int gpu = call.a.gpu;
  const bool on_gpu = gpu != View::host;
  Stream stream = on_gpu ? call.framework().stream(call.a) : nullptr;
  const Batches batches(call);
  tune_if_asked(batches.problem(), call.limits, gpu, stream);
  std::optional<Tensor> workspace;
  std::byte* scratch = nullptr;

  // Compiling, a full launch queue and the emulator all take long enough to let other threads run.
  const nb::gil_scoped_release unlocked;
  const Matmul matmul = compile(batches.problem(), gpu, call.limits);
  if (matmul.workspace_bytes() > 0) {
    const nb::gil_scoped_acquire locked;
    workspace = allocate_workspace(call.a, matmul.workspace_bytes());
    const auto address = reinterpret_cast<uintptr_t>(workspace->data);
    scratch = workspace->data + (round_up(address, workspace_alignment) - address);
  }
  for (int64_t index = 0, count = batches.launches(); index < count; ++index) {
    if (!on_gpu) poll_signals();
    Operands operands = batches.operands(index);
    operands.workspace = scratch;
    matmul.launch(operands, stream);
  }
  if (on_gpu && !call.framework().is_stream_ordered()) synchronize(stream, gpu);
}

nb::object compute(const Arguments& given) {
  Call call(given);
  if (call.framework().is_torch()) torch::refuse_tracing();
  if (call.needs_recording()) {
    return call.framework().adapter().attr("record")(
        call.a.array, call.b.array, given.bias, given.is_linear, given.epilogue, given.out, given.out_dtype,
        "batch_invariant"_a = given.batch_invariant, "max_workspace_bytes"_a = given.max_workspace_bytes);
  }
  call.settle_outputs(given.out_dtype);
  const auto is_empty = [](const std::optional<Attached>& output) { return output->empty(); };
  if (!is_empty(call.d) || !std::ranges::all_of(call.outputs, is_empty)) launch(call);
  return call.result();
}

nb::object matmul(nb::handle a, nb::handle b, nb::handle epilogue, nb::handle operands, nb::handle out,
                  nb::handle out_dtype, nb::handle batch_invariant, nb::handle max_workspace_bytes) {
  return compute(
      {a, b, nb::none(), epilogue, operands, out, out_dtype, batch_invariant, max_workspace_bytes, false});
}

nb::object linear(nb::handle x, nb::handle w, nb::handle bias, nb::handle epilogue, nb::handle operands,
                  nb::handle out, nb::handle out_dtype, nb::handle batch_invariant,
                  nb::handle max_workspace_bytes) {
  return compute(
      {x, w, bias, epilogue, operands, out, out_dtype, batch_invariant, max_workspace_bytes, true});
}

constexpr const char* matmul_doc =
    R"doc(The matrix product `a @ b`, with the shapes and broadcasting of `torch.matmul`.

The operands are bfloat16 or float16 arrays of one library and on one device: PyTorch, NumPy, CuPy, JAX or any
other that speaks DLPack. Products are summed in f32. On a GPU the work is queued on the library's current
stream; on the CPU the emulator runs the same kernels, and gives the bits that an H100 would.

Args:
    a: Shape (..., M, K), or (K,).
    b: Shape (..., K, N), or (K,).
    epilogue: What the same kernel does to the f32 sums, which it calls `acc`: text such as
        "gelu(acc + bias) + skip", or one of `warploom.expressions`.
    operands: The epilogue's arrays and numbers, by name. An array broadcasts to the product as in NumPy. A
        number is a launch argument, so a new value compiles nothing.
    out: Where to write the result. It may be a strided view, and may be exactly one of `operands`, but may not
        otherwise overlap an input or itself.
    out_dtype: bfloat16, float16 or float32, as a dtype or by name. The default is that of `out`, else of `a`.
    batch_invariant: Gives a row of the result the same bits, whatever other rows are computed with it.
    max_workspace_bytes: A cap on the scratch memory that the call takes from the library. It may be 0.

Returns:
    `out`, or else a new array of the operands' kind; in a tuple with the epilogue's other outputs, if it has
    any. Without an epilogue, a torch result takes part in autograd.)doc";

constexpr const char* linear_doc = R"doc(A linear layer, `x @ w.T + bias`, as `torch.nn.functional.linear`.

The arrays and the keywords are as for `matmul`.

Args:
    x: Shape (..., K).
    w: Shape (N, K), or (K,).
    bias: Shape (N,), or any that broadcasts to the product. It is added in f32, before the epilogue, unless
        that itself says where `bias` goes.)doc";

template <typename Function, typename... Leading>
void define(nb::module_& module, const char* name, Function function, const char* doc,
            const Leading&... leading) {
  module.def(name, function, leading..., nb::kw_only(), "epilogue"_a = nb::none(), "operands"_a = nb::none(),
             "out"_a = nb::none(), "out_dtype"_a = nb::none(), "batch_invariant"_a = false,
             "max_workspace_bytes"_a = nb::none(), doc);
}

}  // namespace

void bind_products(nb::module_& module) {
  // None is let in, so that it gets the same message as any other argument that is no array.
  define(module, "matmul", matmul, matmul_doc, "a"_a.none(), "b"_a.none());
  define(module, "linear", linear, linear_doc, "x"_a.none(), "w"_a.none(), "bias"_a = nb::none());
}

}  // namespace warploom::python

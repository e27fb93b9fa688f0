"""PyTorch: its tensors, and the gradients of our products."""

from typing import Any

import torch
from torch import Tensor

from warploom import _core
from warploom._errors import InputError, InputTypeError, LimitError
from warploom._frameworks import Adapter, Shape

# What the extension calls in every product.
is_grad_enabled = torch.is_grad_enabled
forward_ad = torch.autograd.forward_ad
increment_version = torch.autograd.graph.increment_version
is_jit_tracing = torch._C._is_tracing
count_dispatch_modes = torch._C._len_torch_dispatch_stack
# These are how torch.compile's own code allocates. They are private, so a version may lack them.
current_gpu = getattr(torch._C, "_cuda_getDevice", torch.cuda.current_device)
empty_on_cpu = getattr(torch._C._dynamo.guards, "_empty_strided_cpu", None)
empty_on_gpu = getattr(torch._C._dynamo.guards, "_empty_strided_cuda", None)


def refuse_virtual(kind: Any, argument: str) -> None:
    """A subclass that redefines every operation, such as DTensor, need not keep its values in its memory."""
    if kind.__torch_dispatch__ is not Tensor.__torch_dispatch__:
        raise InputTypeError(f"{argument} must be a plain tensor, not a {kind.__name__}")


def refuse_tracing() -> None:
    """A tracer cannot see our kernels, and would record their result as a constant."""
    from torch.fx.experimental.proxy_tensor import get_proxy_mode

    if is_jit_tracing() or get_proxy_mode() is not None:
        raise LimitError("Warploom's products cannot be traced by torch.jit.trace or make_fx")


def summed_product(a: Tensor, b: Tensor, shape: Shape, limits: Any) -> Tensor:
    """`a @ b`, summed over the batch dimensions that broadcasting added to `shape`."""
    if torch.broadcast_shapes(a.shape[:-2], b.shape[:-2]) == shape[:-2]:
        return _core.matmul(a, b, **limits)
    if len(shape) == 2:
        # The batches continue the sum over K, so one product does it all.
        return _core.matmul(a.mT.flatten(0, -2).T, b.flatten(0, -2), **limits)
    return _core.matmul(a, b, out_dtype="f32", **limits).sum_to_size(shape).to(a.dtype)


class Product(torch.autograd.Function):  # type: ignore[misc]
    """`matmul`, or `linear` with its bias. The backward pass is made of the same kernels."""

    @staticmethod
    def forward(
        context: Any, a: Tensor, b: Tensor, bias: Tensor | None, is_linear: bool, out_dtype: Any, limits: Any
    ) -> Tensor:
        needs_a, needs_b = context.needs_input_grad[:2]
        context.save_for_backward(a if needs_b else None, b if needs_a else None)
        context.shapes = a.shape, b.shape, None if bias is None else bias.shape
        context.dtype = a.dtype
        context.is_linear = is_linear
        context.limits = limits
        if is_linear:
            return _core.linear(a, b, bias, out_dtype=out_dtype, **limits)
        return _core.matmul(a, b, out_dtype=out_dtype, **limits)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        a, b = context.saved_tensors
        a_shape, b_shape, bias_shape = context.shapes
        needs_a, needs_b, needs_bias = context.needs_input_grad[:3]
        for_a = for_b = for_bias = None
        if needs_bias:
            for_bias = gradient.sum_to_size(bias_shape)

        # As matrices: a vector `a` is a row, and a vector `b` is like a linear layer's one row of weights.
        b_is_transposed = context.is_linear or len(b_shape) == 1
        gradient = gradient.to(context.dtype).contiguous()
        if len(b_shape) == 1:
            gradient = gradient.unsqueeze(-1)
        if len(a_shape) == 1:
            gradient = gradient.unsqueeze(-2)
        a_matrix, b_matrix = ((1, *shape) if len(shape) == 1 else shape for shape in (a_shape, b_shape))

        if needs_a:
            b = b.reshape(b_matrix)
            for_a = summed_product(
                gradient, b if b_is_transposed else b.mT, a_matrix, context.limits
            ).reshape(a_shape)
        if needs_b:
            a = a.reshape(a_matrix)
            factors = (gradient.mT, a) if b_is_transposed else (a.mT, gradient)
            for_b = summed_product(*factors, b_matrix, context.limits).reshape(b_shape)
        return for_a, for_b, for_bias, None, None, None


class PyTorch(Adapter):
    name = "PyTorch"
    is_stream_ordered = True

    # Only versions with no DLPack exchange API need `export` and `stream`.
    def export(self, array: Tensor) -> tuple[object, str]:
        return torch.utils.dlpack.to_dlpack(array.detach()), ""

    def stream(self, array: Tensor) -> int:
        return torch.cuda.current_stream(array.device).cuda_stream

    def empty(self, like: Tensor, shape: Shape, dtype: str, on_gpu: bool) -> Tensor:
        return like.new_empty(shape, dtype=getattr(torch, dtype))

    def record(
        self,
        a: Tensor,
        b: Tensor,
        bias: Any,
        is_linear: bool,
        epilogue: Any,
        out: Any,
        out_dtype: Any,
        **limits: Any,
    ) -> Tensor:
        """The product, as a step of autograd's graph."""
        for argument, value, kind in (("epilogue", epilogue, LimitError), ("out", out, InputError)):
            if value is not None:
                raise kind(
                    f"{argument}= does not support automatic differentiation, but an argument requires grad: "
                    f"drop {argument}=, or call under torch.no_grad()"
                )
        return Product.apply(a, b, bias, is_linear, out_dtype, limits)

    def refuse_tangent(self, tensor: Tensor, argument: str) -> None:
        if forward_ad.unpack_dual(tensor).tangent is not None:
            raise LimitError(
                f"{argument} carries a tangent, but forward-mode differentiation is not supported"
            )

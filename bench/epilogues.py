"""The epilogues to time, for Warploom and in PyTorch's operations."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import gelu, silu


@dataclass(frozen=True)
class Epilogue:
    text: str
    # Of the product, the operands and `out`.
    apply: Callable[[Tensor, Mapping[str, Tensor], Tensor | None], Tensor]
    # The most by which an error in the product grows.
    gain: Callable[[Tensor], Tensor | float]
    operand_shapes: Callable[[int, int], Mapping[str, tuple[int, ...]]]
    halves_the_width: bool = False


def swiglu(product: Tensor, operands: Mapping[str, Tensor], out: Tensor | None) -> Tensor:
    gate, up = product.chunk(2, dim=1)
    return torch.mul(silu(gate), up, out=out)


def swiglu_gain(product: Tensor) -> Tensor:
    gate, up = product.abs().chunk(2, dim=1)
    return gate + 1.1 * up


def bias_gelu_residual(product: Tensor, operands: Mapping[str, Tensor], out: Tensor | None) -> Tensor:
    return torch.add(gelu(product + operands["bias"]), operands["skip"], out=out)


EPILOGUES = {
    "swiglu": Epilogue("swiglu(acc)", swiglu, swiglu_gain, lambda m, n: {}, halves_the_width=True),
    "bias-gelu-residual": Epilogue(
        "gelu(acc + bias) + skip",
        bias_gelu_residual,
        lambda _: 1.13,
        lambda m, n: {"bias": (n,), "skip": (m, n)},
    ),
}

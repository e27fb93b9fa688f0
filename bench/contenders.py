"""The ways to compute a product that are timed against each other."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import torch

import warploom
from bench.operands import Operands, empty_matrix
from bench.shapes import Case

# Queues one product into its operands' `out`.
Launch = Callable[[], object]


@dataclass(frozen=True)
class Contender:
    name: str
    # What this does at once is not timed, so it may pack the weights (B), but not the activations.
    prepare: Callable[[Case, Operands], Launch]
    # By PyTorch's default, cuBLAS may add the parts of a split K in the output's format.
    rounds_partial_sums: bool = False
    applies_epilogue: bool = False
    is_tuned: bool = False


def prepare_warploom(case: Case, operands: Operands) -> Launch:
    text = operands.epilogue.text if operands.epilogue else None
    return lambda: warploom.matmul(
        operands.a, operands.b, epilogue=text, operands=operands.extras, out=operands.out
    )


def prepare_cublas(case: Case, operands: Operands) -> Launch:
    if epilogue := operands.epilogue:
        return lambda: epilogue.apply(torch.mm(operands.a, operands.b), operands.extras, operands.out)
    return lambda: torch.mm(operands.a, operands.b, out=operands.out)


def prepare_padded_cublas(case: Case, operands: Operands) -> Launch:
    """Pads each misaligned axis to 128 bytes. Copying the activations in and the result out is timed."""
    shape, axes = case.shape, case.misaligned_axes
    sizes = {"m": shape.m, "n": shape.n, "k": shape.k}
    m, n, k = (size + -size % 64 if axis in axes else size for axis, size in sizes.items())

    def padded(matrix: torch.Tensor, rows: int, columns: int, layout: str) -> torch.Tensor:
        if matrix.shape == (rows, columns):
            return matrix
        return empty_matrix(rows, columns, layout, matrix.dtype, matrix.device).zero_()

    a = padded(operands.a, m, k, case.a_layout)
    b = padded(operands.b, k, n, case.b_layout)
    out = padded(operands.out, m, n, "row")
    b[: shape.k, : shape.n] = operands.b

    def queue() -> None:
        if a is not operands.a:
            a[: shape.m, : shape.k] = operands.a
        torch.mm(a, b, out=out)
        if out is not operands.out:
            operands.out.copy_(out[: shape.m, : shape.n])

    return queue


CUBLAS = Contender("cublas", prepare_cublas, rounds_partial_sums=True)
PADDED = Contender("pad+cublas", prepare_padded_cublas, rounds_partial_sums=True)
EAGER = Contender("cublas+eager", prepare_cublas, rounds_partial_sums=True, applies_epilogue=True)
WARPLOOM = Contender("warploom", prepare_warploom)
FUSED = Contender("fused", prepare_warploom, applies_epilogue=True)


def contenders_for(case: Case, *, tuned: bool) -> list[Contender]:
    """The baseline first. The tuned one is last, because the untuned plan is gone once it has been tuned."""
    if case.epilogue:
        contenders = [WARPLOOM, EAGER, FUSED]
    else:
        contenders = [CUBLAS, PADDED, WARPLOOM] if case.shape.suite == "ragged" else [CUBLAS, WARPLOOM]
    return [*contenders, replace(contenders[-1], name="tuned", is_tuned=True)] if tuned else contenders

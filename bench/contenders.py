"""The ways to compute a product that are timed against each other."""

from collections.abc import Callable
from dataclasses import dataclass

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


def prepare_warploom(case: Case, operands: Operands) -> Launch:
    return lambda: warploom.matmul(operands.a, operands.b, out=operands.out)


def prepare_cublas(case: Case, operands: Operands) -> Launch:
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


BASELINE = Contender("cublas", prepare_cublas, rounds_partial_sums=True)
PADDED = Contender("pad+cublas", prepare_padded_cublas, rounds_partial_sums=True)
WARPLOOM = Contender("warploom", prepare_warploom)


def contenders_for(case: Case) -> list[Contender]:
    """The baseline first."""
    return [BASELINE, PADDED, WARPLOOM] if case.shape.suite == "ragged" else [BASELINE, WARPLOOM]

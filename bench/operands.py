"""Random operands, and the check of a product."""

import math
from dataclasses import dataclass

import torch

from bench.shapes import Case

# Four times an H100's L2 cache, so that no launch finds its inputs there.
ROTATION_BYTES = 200 * 2**20
MOST_SETS = 1024

DTYPES = {"bf16": torch.bfloat16, "f16": torch.float16}


@dataclass(frozen=True)
class Operands:
    a: torch.Tensor
    b: torch.Tensor
    out: torch.Tensor


def empty_matrix(
    rows: int, columns: int, layout: str, dtype: torch.dtype, device: torch.device
) -> torch.Tensor:
    if layout == "row":
        return torch.empty(rows, columns, dtype=dtype, device=device)
    return torch.empty(columns, rows, dtype=dtype, device=device).T


def operand_sets(case: Case, device: torch.device) -> list[Operands]:
    """Sets of standard normal inputs, as many as fill the rotation."""
    m, n, k = case.shape.m, case.shape.n, case.shape.k
    dtype = DTYPES[case.dtype]
    count = min(MOST_SETS, math.ceil(ROTATION_BYTES / ((m + n) * k * dtype.itemsize)))
    return [
        Operands(
            empty_matrix(m, k, case.a_layout, dtype, device).normal_(),
            empty_matrix(k, n, case.b_layout, dtype, device).normal_(),
            empty_matrix(m, n, "row", dtype, device),
        )
        for _ in range(count)
    ]


def wrong_elements(operands: Operands, *, rounds_partial_sums: bool) -> torch.Tensor:
    """How many elements of `out` are further from the float64 product than rounding explains.

    The bound is half a unit in the result's last place, plus one f32 rounding of a typical sum (sqrt(k), for
    standard normal inputs) for each term. It is far below the textbook's, which passes a dropped step of K.
    """
    result, k = operands.out, operands.a.shape[1]
    half_unit = torch.finfo(result.dtype).eps / 2
    slack = math.sqrt(k) * (max(k, 256) * 2**-24 + (16 * half_unit if rounds_partial_sums else 0))
    exact = operands.a.double() @ operands.b.double()
    error = (result - exact).abs_()
    return result.numel() - (error <= exact.abs_().mul_(half_unit).add_(slack)).sum()

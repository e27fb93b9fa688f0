"""Random operands, and the check of a product."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import torch

from bench.epilogues import EPILOGUES, Epilogue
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
    epilogue: Epilogue | None = None
    extras: Mapping[str, torch.Tensor] = field(default_factory=dict)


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


def with_epilogue(plain: Operands, name: str) -> Operands:
    """The same a and b, with the operands and the output of an epilogue."""
    epilogue, (m, n) = EPILOGUES[name], plain.out.shape
    extras = {
        key: plain.out.new_empty(shape).normal_() for key, shape in epilogue.operand_shapes(m, n).items()
    }
    out = plain.out.new_empty(m, n // 2) if epilogue.halves_the_width else plain.out
    return replace(plain, out=out, epilogue=epilogue, extras=extras)


def wrong_elements(operands: Operands, *, rounds_partial_sums: bool) -> torch.Tensor:
    """How many elements of `out` are further from the float64 product than rounding explains.

    The bound is half a unit in the result's last place, plus one f32 rounding of a typical sum (sqrt(k), for
    standard normal inputs) for each term. It is far below the textbook's, which passes a dropped step of K.
    """
    result, k = operands.out, operands.a.shape[1]
    half_unit = torch.finfo(result.dtype).eps / 2
    slack: torch.Tensor = math.sqrt(k) * (
        max(k, 256) * 2**-24 + (16 * half_unit if rounds_partial_sums else 0)
    )
    exact = operands.a.double() @ operands.b.double()
    if operands.epilogue:
        slack = slack * operands.epilogue.gain(exact)
        exact = operands.epilogue.apply(exact, operands.extras, None)
    is_right = (result - exact).abs_() <= exact.abs().mul_(half_unit).add_(slack)
    overflows_too = result == exact.to(result.dtype)
    return result.numel() - (is_right | overflows_too).sum()

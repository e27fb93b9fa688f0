"""Measurements as a table for people and as CSV."""

import csv
import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from bench.shapes import Case


@dataclass(frozen=True)
class Measurement:
    case: Case
    contender: str
    seconds: float
    speedup: float
    wrong_elements: int
    first_call_seconds: float = 0

    @property
    def teraflops(self) -> float:
        return self.case.shape.flops / self.seconds / 1e12


def heading(row: Sequence[Measurement]) -> str:
    names = "".join(f"{each.contender:>27}" for each in row)
    units = f"{'us':>12}{'TFLOP/s':>8}{'ratio':>7}" * len(row)
    title = f"{row[0].case.variant}. A ratio is the speed-up over {row[0].contender}."
    return f"\n{title}\n{'':21}{names}\n{'m':>7}{'n':>7}{'k':>7}{units}"


def table_line(row: Sequence[Measurement]) -> str:
    """One case, with every contender."""
    shape = row[0].case.shape
    cells = "".join(f"{each.seconds * 1e6:12.2f}{each.teraflops:8.1f}{each.speedup:7.3f}" for each in row)
    faults = "".join(
        f"  WRONG: {each.wrong_elements} from {each.contender}" for each in row if each.wrong_elements
    )
    return f"{shape.m:7}{shape.n:7}{shape.k:7}{cells}  {shape.source}{faults}"


def tuning_summary(rows: Sequence[Sequence[Measurement]]) -> str:
    ratios = [tuned.seconds / untuned.seconds for *_, untuned, tuned in rows]
    waits = [row[-1].first_call_seconds for row in rows]
    return (
        f"untuned over tuned: mean {statistics.geometric_mean(ratios):.3f}, worst {min(ratios):.3f}\n"
        f"tuning: median {statistics.median(waits):.2f} s, most {max(waits):.2f} s"
    )


def summary(rows: Sequence[Sequence[Measurement]]) -> str:
    """Each contender's geometric mean and worst ratio, and its mean over the misaligned shapes."""

    def means(label: str, chosen: Sequence[Sequence[Measurement]]) -> str:
        return f"{label:<21}" + "".join(
            f"{statistics.geometric_mean(each.teraflops for each in column):20.1f}"
            f"{statistics.geometric_mean(each.speedup for each in column):7.3f}"
            for column in zip(*chosen, strict=True)
        )

    lines = [means("geometric mean", rows)]
    misaligned = [row for row in rows if row[0].case.misaligned_axes]
    if 0 < len(misaligned) < len(rows):
        lines.append(means("  misaligned alone", misaligned))
    worst = (min(each.speedup for each in column) for column in zip(*rows, strict=True))
    lines.append(f"{'worst':<21}" + "".join(f"{ratio:27.3f}" for ratio in worst))
    if rows[0][-1].contender == "tuned":
        lines.append(tuning_summary(rows))
    return "\n".join(lines)


def write_csv(path: Path, measurements: Sequence[Measurement], gpu: str) -> None:
    records = [
        asdict(each.case.shape)
        | {
            "dtype": each.case.dtype,
            "a_layout": each.case.a_layout,
            "b_layout": each.case.b_layout,
            "epilogue": each.case.epilogue,
            "gpu": gpu,
            "contender": each.contender,
            "us": f"{each.seconds * 1e6:.2f}",
            "speedup": f"{each.speedup:.3f}",
            "wrong_elements": each.wrong_elements,
            "first_call_s": f"{each.first_call_seconds:.3f}",
        }
        for each in measurements
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, records[0].keys())
        writer.writeheader()
        writer.writerows(records)

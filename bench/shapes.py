"""The problems to time: the listed ones, and random ones of the same kinds."""

import csv
import itertools
import math
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

SUITES = ("large", "decode", "ragged", "grouped")


@dataclass(frozen=True)
class Shape:
    """D[m, n] = A[m, k] @ B[k, n]."""

    suite: str
    m: int
    n: int
    k: int
    source: str = ""
    groups: int = 1

    @property
    def flops(self) -> int:
        return 2 * self.m * self.n * self.k

    @property
    def largest_matrix(self) -> int:
        return max(self.m * self.k, self.k * self.n, self.m * self.n)


@dataclass(frozen=True)
class Case:
    """A shape of 16-bit floats, with the order of each input in memory: "row" or "col"."""

    shape: Shape
    dtype: str = "bf16"
    a_layout: str = "row"
    b_layout: str = "col"
    epilogue: str = ""

    @property
    def variant(self) -> str:
        return (
            f"{self.shape.suite}, {self.dtype}, A {self.a_layout}, B {self.b_layout}, {self.epilogue}".strip(
                ", "
            )
        )

    @property
    def misaligned_axes(self) -> set[str]:
        """Those of "m", "n" and "k" that are contiguous in some matrix and no multiple of 16 bytes."""
        contiguous = {"k" if self.a_layout == "row" else "m", "n" if self.b_layout == "row" else "k", "n"}
        return {axis for axis in contiguous if getattr(self.shape, axis) % 8}


def listed_shapes(suite: str) -> list[Shape]:
    with Path(__file__).with_name("shapes.csv").open(newline="") as file:
        return [
            Shape(suite, int(row["m"]), int(row["n"]), int(row["k"]), row["source"], int(row["groups"]))
            for row in csv.DictReader(file)
            if row["suite"] == suite
        ]


@dataclass(frozen=True)
class Sizes:
    """Log-uniform between two bounds, in multiples of `step`."""

    least: int
    most: int
    step: int = 1

    def draw(self, generator: random.Random) -> int:
        size = math.exp(generator.uniform(math.log(self.least), math.log(self.most)))
        return round(size / self.step) * self.step


# For each suite: m, n, k, and which draws are of its kind.
KINDS: dict[str, tuple[Sizes, Sizes, Sizes, Callable[[Shape], bool]]] = {
    "large": (
        Sizes(512, 8192, 128),
        Sizes(1024, 32768, 64),
        Sizes(1024, 16384, 64),
        lambda shape: shape.flops <= 2 * 8192**3,
    ),
    "decode": (
        Sizes(1, 256),
        Sizes(2048, 32768, 64),
        Sizes(2048, 32768, 64),
        lambda shape: shape.largest_matrix <= 2**28,
    ),
    "ragged": (
        Sizes(64, 131072),
        Sizes(64, 65536),
        Sizes(64, 131072),
        lambda shape: 2**30 <= shape.flops <= 2**38 and shape.largest_matrix <= 2**27,
    ),
}


def random_shapes(suite: str, count: int, seed: int) -> list[Shape]:
    m, n, k, is_of_kind = KINDS[suite]
    generator = random.Random(f"{suite} {seed}")

    def draws() -> Iterator[Shape]:
        while True:
            yield Shape(suite, m.draw(generator), n.draw(generator), k.draw(generator), f"seed {seed}")

    return list(itertools.islice(filter(is_of_kind, draws()), count))

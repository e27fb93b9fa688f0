"""The command line, and the cases that it asks for."""

import argparse
import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from bench.shapes import KINDS, SUITES, Case, Shape, listed_shapes, random_shapes


def sizes(text: str) -> tuple[int, ...]:
    match = re.fullmatch(r"([1-9]\d*)x([1-9]\d*)x([1-9]\d*)", text.lower())
    if not match:
        raise argparse.ArgumentTypeError(
            f"a shape is three positive sizes, such as 512x4096x1024, not {text!r}"
        )
    return tuple(map(int, match.groups()))


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"a count is at least 1, not {text}")
    return int(text)


def parse_options(arguments: Sequence[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m bench",
        description="Times Warploom beside its peers, and checks every result. By default, runs every suite.",
    )
    add = parser.add_argument
    add("--suite", nargs="+", choices=SUITES, default=[])
    add("--shape", nargs="+", type=sizes, default=[], metavar="MxNxK", help="shapes of your own")
    add(
        "--random",
        type=positive,
        metavar="COUNT",
        help="draw shapes of each suite's kind, in place of its list",
    )
    add("--seed", type=int, default=1, help="for the shapes and the data (default: %(default)s)")
    add("--dtype", nargs="+", choices=("bf16", "f16"), default=["bf16"])
    add("--a-layout", nargs="+", choices=("row", "col"), default=["row"])
    add(
        "--b-layout", nargs="+", choices=("row", "col"), default=["col"], help="col is a weight matrix [N, K]"
    )
    add(
        "--epilogue",
        nargs="+",
        choices=("swiglu", "bias-gelu-residual"),
        default=[""],
        help="fused, over the plain product",
    )
    add("--tuned", action="store_true", help="also time the plan that the tuner finds")
    add("--seconds", type=float, default=0.3, help="counted GPU time for each shape (default: %(default)s)")
    add("--host-time", action="store_true", help="time a call from Python")
    add("--csv", type=Path, default=Path("build/bench.csv"), help="default: %(default)s")
    options = parser.parse_args(arguments)
    if not (options.suite or options.shape or options.host_time):
        options.suite = SUITES
    return options


def unsupported_suites(options: argparse.Namespace) -> list[str]:
    return [suite for suite in options.suite if suite not in KINDS]


def tables(options: argparse.Namespace) -> Iterator[list[Case]]:
    """The cases, in lists that are summarised together."""
    suites = [
        random_shapes(suite, options.random, options.seed) if options.random else listed_shapes(suite)
        for suite in options.suite
        if suite in KINDS
    ]
    if options.shape:
        suites.append([Shape("given", m, n, k) for m, n, k in options.shape])
    variants = options.dtype, options.a_layout, options.b_layout, options.epilogue
    for shapes, *variant in itertools.product(suites, *variants):
        # SwiGLU pairs the columns.
        if cases := [
            Case(shape, *variant) for shape in shapes if variant[-1] != "swiglu" or shape.n % 2 == 0
        ]:
            yield cases

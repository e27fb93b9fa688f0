"""Exits with 1 if any result is wrong, and with 2 if the benchmark cannot run here."""

import argparse
import importlib.util
import os
import sys
import tempfile

from bench.options import parse_options, tables, unsupported_suites
from bench.report import Measurement, heading, summary, table_line, write_csv


def run(options: argparse.Namespace) -> int:
    # Imported late, so that --help and a mistyped option need no PyTorch and do not wait for it.
    import torch

    from bench.device_time import measure
    from bench.host_time import report_host_time
    from bench.operands import DTYPES

    if not torch.cuda.is_available():
        print("The benchmark needs an NVIDIA GPU, and PyTorch finds none.", file=sys.stderr)
        return 2
    gpu = torch.cuda.get_device_name()
    print(f"{gpu}, PyTorch {torch.__version__}")
    torch.manual_seed(options.seed)
    torch.cuda.set_stream(torch.cuda.Stream())

    measurements: list[Measurement] = []
    for cases in tables(options):
        rows: list[list[Measurement]] = []
        for case in cases:
            row = measure(case, options.seconds, tuned=options.tuned)
            if not rows:
                print(heading(row))
            print(table_line(row), flush=True)
            rows.append(row)
            measurements += row
            # After every shape, so that an interrupted run keeps what it measured.
            write_csv(options.csv, measurements, gpu)
        print(summary(rows))
    for suite in unsupported_suites(options):
        print(f"\n{suite}: not run, as Warploom has no kernel for this suite.")
    if options.host_time:
        report_host_time(DTYPES[options.dtype[0]])
    if measurements:
        print(f"\nWrote {options.csv}")
    return 1 if any(each.wrong_elements for each in measurements) else 0


def main() -> int:
    options = parse_options()
    if not all(map(importlib.util.find_spec, ("torch", "warploom"))):
        print(
            "The benchmark needs PyTorch and Warploom's Python package: pip install torch .", file=sys.stderr
        )
        return 2
    # Choices that the user has tuned must neither enter the untuned figures nor be changed.
    with tempfile.TemporaryDirectory() as cache:
        os.environ["WARPLOOM_CACHE_DIR"] = cache
        return run(options)


if __name__ == "__main__":
    sys.exit(main())

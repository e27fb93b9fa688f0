"""Time `warploom check` against `ptxas -arch=compute_XX`, which only parses.

    python bench/check/check_speed.py build/release/warploom tests/data/ptx/accepted/*.ptx

Each figure is the CPU time (user and system) of a whole process, and the median of interleaved runs.
"""

from __future__ import annotations

import argparse
import os
import re
import shutil
import statistics
import sys
from pathlib import Path


def cpu_seconds(command: list[str]) -> float:
    silence = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
    _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ, file_actions=silence), 0)
    if status != 0:
        sys.exit(f"this failed: {' '.join(command)}")
    return usage.ru_utime + usage.ru_stime


def virtual_architecture(file: Path) -> str:
    target = re.search(r"^\s*\.target\s+sm_(\w+)", file.read_text(), re.MULTILINE)
    if target is None:
        sys.exit(f"{file} has no .target")
    return f"compute_{target[1]}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("warploom", help="the program to time")
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--runs", type=int, default=15)
    arguments = parser.parse_args()
    ptxas = shutil.which("ptxas")
    if ptxas is None:
        sys.exit("ptxas is not on the PATH")

    print(f"{'KB':>8} {'warploom ms':>12} {'ptxas ms':>10} {'ratio':>6}  file")
    ratios = []
    for file in arguments.files:
        ours = [arguments.warploom, "check", str(file)]
        theirs = [ptxas, f"-arch={virtual_architecture(file)}", str(file), "-o", os.devnull]
        pairs = [(cpu_seconds(ours), cpu_seconds(theirs)) for _ in range(arguments.runs)]
        our_time, their_time = (statistics.median(times) for times in zip(*pairs, strict=True))
        ratios.append(their_time / our_time)
        size = file.stat().st_size / 1000
        print(f"{size:8.0f} {our_time * 1000:12.2f} {their_time * 1000:10.2f} {ratios[-1]:6.1f}  {file.name}")
    print(f"ratio: least {min(ratios):.1f}, median {statistics.median(ratios):.1f}, most {max(ratios):.1f}")


if __name__ == "__main__":
    main()

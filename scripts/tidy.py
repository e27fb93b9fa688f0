"""Runs clang-tidy on C++ sources, many to a translation unit.

Nearly all of clang-tidy's time goes into walking the standard library and other system headers, anew for each
file. Sources that share their compiler flags are therefore included into one file, and pay for those headers
once. Two sources that define the same file-local name cannot share a unit, so the later moves to another.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
COMPILE_ERROR = re.compile(r"^(.+?):\d+:\d+: error: .*\[clang-diagnostic-error\]$", re.MULTILINE)
# clang-tidy refuses to run with no check, so merely compiling takes one that costs nothing.
COMPILE_ONLY = "--checks=-*,misc-unused-alias-decls"

Flags = tuple[str, ...]


@dataclass(frozen=True)
class Unit:
    sources: list[Path]
    flags: Flags


def read_flags(build: Path) -> dict[Path, Flags]:
    """The flags of each source in the build that decide what it means: not those for warnings or output."""
    flags = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"].replace(" -isystem ", " -isystem"))
        kept = tuple(word for word in words if word.startswith(("-D", "-I", "-isystem", "-std=", "-m")))
        flags[Path(entry["file"]).resolve()] = kept
    return flags


def clang_tidy(unit: Unit, *options: str) -> subprocess.CompletedProcess[str]:
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as file:
        file.writelines(
            f'#include "{path}"  // NOLINT(bugprone-suspicious-include)\n' for path in unit.sources
        )
        file.flush()
        command = ["clang-tidy-19", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", *options, file.name]
        return subprocess.run(
            [*command, "--", *unit.flags, "-w", "-ferror-limit=0"],
            capture_output=True,
            text=True,
            check=False,
        )


def without_clashes(unit: Unit) -> list[Unit]:
    """Splits a unit into ones that compile, or that are a single source."""
    if len(unit.sources) == 1:
        return [unit]
    blamed = {Path(path).resolve() for path in COMPILE_ERROR.findall(clang_tidy(unit, COMPILE_ONLY).stdout)}
    if not blamed:
        return [unit]
    moved = [path for path in unit.sources[1:] if path in blamed] or unit.sources[len(unit.sources) // 2 :]
    kept = [path for path in unit.sources if path not in moved]
    return without_clashes(Unit(kept, unit.flags)) + without_clashes(Unit(moved, unit.flags))


def passes(unit: Unit) -> bool:
    result = clang_tidy(unit)
    if result.returncode != 0:
        print(result.stdout, result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder that holds compile_commands.json")
    parser.add_argument("sources", type=Path, nargs="+")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()

    flags = read_flags(options.build)
    # A source outside the build is a user's program: it sees the public headers alone.
    public = ("-std=c++20", f"-I{ROOT / 'include'}")
    groups: dict[Flags, list[Path]] = defaultdict(list)
    for source in map(Path.resolve, options.sources):
        groups[flags.get(source, public)].append(source)

    with ThreadPoolExecutor(options.jobs) as pool:
        split = pool.map(without_clashes, [Unit(sources, flags) for flags, sources in groups.items()])
        units = sorted((unit for units in split for unit in units), key=lambda unit: -len(unit.sources))
        failures = list(pool.map(passes, units)).count(False)

    seconds = os.times().children_user + os.times().children_system
    print(f"clang-tidy: {len(options.sources)} sources in {len(units)} units, {seconds:.0f} CPU-seconds")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())

"""The tuner."""

import sys
import threading
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ParamSpec

from warploom import _core

Arguments = ParamSpec("Arguments")

ERASE_LINE = "\r\033[K"

one_at_a_time = threading.RLock()


@dataclass(frozen=True)
class Tuning:
    """What the tuner found for one problem."""

    m: int
    n: int
    k: int
    batch: int
    choice: str
    speedup: float
    """Of `choice` over the untuned plan."""
    seconds: Mapping[str, float] = field(hash=False, repr=False)
    """For every plan that was timed, the untuned one first."""
    stored: bool
    """Whether later processes will find the choice in the disk cache."""


class Session:
    """What the extension tells while `tune` runs."""

    def __init__(self) -> None:
        self.subjects: set[str] = set()
        self.tunings: list[Tuning] = []
        self.on_terminal = sys.stderr is not None and sys.stderr.isatty()

    def begin(self, subject: str) -> bool:
        """Whether it is new."""
        is_new = subject not in self.subjects
        self.subjects.add(subject)
        return is_new

    def show(self, m: int, n: int, k: int, share: float) -> None:
        self.write(f"tuning problem {len(self.subjects)}, {m} x {n} x {k}: {share:.0%}")

    def finish(self, *findings: Any) -> None:
        self.tunings.append(Tuning(*findings))

    def write(self, line: str) -> None:
        if self.on_terminal:
            print(ERASE_LINE + line, end="", file=sys.stderr, flush=True)


def tune(
    function: Callable[Arguments, object], /, *args: Arguments.args, **kwargs: Arguments.kwargs
) -> list[Tuning]:
    """Calls `function` once, and tunes every distinct product that the process computes meanwhile.

        warploom.tune(warploom.linear, x, w)
        warploom.tune(model, batch)

    For each, the planner's best plans are verified and timed on data of the tuner's own. The fastest runs
    from then on, in later processes too. The arrays must be on a GPU, and no CUDA graph may be capturing.
    """
    session = Session()
    with one_at_a_time:
        outer = _core.swap_tuning_session(session)
        try:
            function(*args, **kwargs)
        finally:
            _core.swap_tuning_session(outer)
            session.write("")
    if not all(each.stored for each in session.tunings):
        warnings.warn("the disk cache cannot be written, so this tuning ends with the process", stacklevel=2)
    return session.tunings

"""The checker."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from warploom import _core
from warploom._diagnostic import Diagnostic, Source, read_source


@dataclass(frozen=True)
class KernelSummary:
    """What one kernel needs. `mma` counts each matrix instruction in its text."""

    name: str
    line: int
    registers: int
    static_shared_bytes: int
    mma: Mapping[str, int] = field(hash=False)
    least_arch: str
    least_version: str


@dataclass(frozen=True)
class CheckReport:
    """The verdict on a module. It is true if `ok`, and prints as a compiler's messages."""

    diagnostics: tuple[Diagnostic, ...]
    kernels: tuple[KernelSummary, ...]
    unchecked: int
    """Instructions that Warploom does not know, in a module whose `.version` is newer."""
    _rendered: str = field(repr=False, compare=False)

    @property
    def ok(self) -> bool:
        """Whether there is no error, so that ptxas would assemble it. There may be warnings."""
        return not any(each.severity == "error" for each in self.diagnostics)

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return self._rendered


def check(
    ptx: Source,
    *,
    arch: str | None = None,
    expect_tile: str | Sequence[int] | None = None,
    strict: bool = False,
    ignore: str | Iterable[str] = (),
) -> CheckReport:
    """Judges any PTX without running it. Whatever is wrong with the text is in the report, never raised.

    Args:
        ptx: The text, or the `pathlib.Path` of a file.
        arch: What `ptxas -arch` would be, such as "sm_90a". The default is the module's `.target`.
        expect_tile: What one warp (for wgmma, one warpgroup) multiplies in one trip of its K loop, as
            (m, n, k) or "MxNxK".
        strict: Also report notes: what bends the manual, yet works on hardware.
        ignore: Codes to leave out.
    """
    if expect_tile is not None and not isinstance(expect_tile, str):
        expect_tile = "x".join(map(str, expect_tile))
    codes = [ignore] if isinstance(ignore, str) else list(ignore)
    return _core.check(*read_source(ptx), arch, expect_tile, bool(strict), codes)

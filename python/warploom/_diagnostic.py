"""Findings about PTX, and the text that they are about."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from warploom._errors import InputError, InputTypeError

Source = str | bytes | os.PathLike[str]


@dataclass(frozen=True, order=True)
class Diagnostic:
    """One finding. Lines and columns count from 1; `code` is stable, and `fields` holds its facts by name."""

    file: str
    line: int
    column: int
    severity: Literal["note", "warning", "error"]
    code: str
    message: str
    fields: Mapping[str, int | str] = field(hash=False)

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}:{self.column}" if self.line else self.file
        return f"{place}: {self.severity}: {self.message} [{self.code}]"


def read_source(ptx: Source) -> tuple[bytes, str]:
    """The text, and the name that findings give it."""
    if isinstance(ptx, os.PathLike):
        return Path(ptx).read_bytes(), os.fsencode(ptx).decode(errors="backslashreplace")
    if isinstance(ptx, bytes):
        return ptx, "<ptx>"
    if not isinstance(ptx, str):
        raise InputTypeError(f"ptx must be a str, bytes or a pathlib.Path, not {type(ptx).__name__}")
    if ptx.endswith(".ptx") and "\n" not in ptx:
        raise InputError(f"ptx is the text itself; to read a file, pass pathlib.Path({ptx!r})")
    return ptx.encode(errors="surrogateescape"), "<ptx>"

from collections.abc import Mapping
from typing import Any, Protocol, TypeVar

from warploom._check import CheckReport
from warploom._emulate import Emulation, Settings
from warploom._tune import Session
from warploom.expressions import Expression

class _DLPackArray(Protocol):
    def __dlpack__(self, *args: Any, **options: Any) -> object: ...

_Array = TypeVar("_Array", bound=_DLPackArray)

__version__: str

def has_gpu() -> bool:
    """Whether there is an NVIDIA driver, and a GPU that it can use."""

# An epilogue with several outputs gives a tuple.
def matmul(
    a: _Array,
    b: _Array,
    *,
    epilogue: str | Expression | None = None,
    operands: Mapping[str, _Array | float] | None = None,
    out: _Array | None = None,
    out_dtype: object = None,
    batch_invariant: bool = False,
    max_workspace_bytes: int | None = None,
) -> _Array | Any:
    """The matrix product `a @ b`, with the shapes and broadcasting of `torch.matmul`."""

def linear(
    x: _Array,
    w: _Array,
    bias: _Array | None = None,
    *,
    epilogue: str | Expression | None = None,
    operands: Mapping[str, _Array | float] | None = None,
    out: _Array | None = None,
    out_dtype: object = None,
    batch_invariant: bool = False,
    max_workspace_bytes: int | None = None,
) -> _Array | Any:
    """A linear layer, `x @ w.T + bias`, as `torch.nn.functional.linear`."""

def forbid_compiling(forbidden: bool = True) -> None:
    """Makes it an EnvironmentError to need a kernel that is neither loaded nor in the cache."""

def clear_cache() -> None:
    """Removes every cubin and tuned choice from the disk cache."""

def swap_tuning_session(session: Session | None) -> Session | None: ...
def check(
    ptx: bytes, file: str, arch: str | None, expect_tile: str | None, strict: bool, ignore: list[str]
) -> CheckReport: ...
def emulate(
    ptx: bytes, args: tuple[object, ...], variables: dict[str, object], settings: Settings, /
) -> Emulation: ...

class Node:
    def __init__(self, literal: float, /) -> None: ...
    @staticmethod
    def acc() -> Node: ...
    @staticmethod
    def operand(name: str, /) -> Node: ...
    @staticmethod
    def call(function: str, arguments: list[Node], /) -> Node: ...
    def __add__(self, other: Node, /) -> Node: ...
    def __sub__(self, other: Node, /) -> Node: ...
    def __mul__(self, other: Node, /) -> Node: ...
    def __truediv__(self, other: Node, /) -> Node: ...
    def __neg__(self) -> Node: ...
    def text(self, outputs: list[tuple[str, Node]], /) -> str: ...

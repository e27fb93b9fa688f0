"""The emulator."""

import ctypes
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from warploom import _core
from warploom._diagnostic import Diagnostic, Source, read_source
from warploom._errors import Error, InputError, InputTypeError
from warploom._frameworks import is_instance

Sizes = int | Sequence[int]


def count(value: Any, argument: str, least: int, bits: int) -> int:
    if not hasattr(value, "__index__"):
        raise InputTypeError(f"{argument} takes integers, not {type(value).__name__}")
    if not least <= operator.index(value) < 2**bits:
        raise InputError(f"{argument} takes integers from {least} to {2**bits - 1}, not {value}")
    return operator.index(value)


def three_sizes(sizes: Sizes, argument: str) -> tuple[int, ...]:
    given = tuple(sizes) if isinstance(sizes, Sequence) else (sizes,)
    if not 1 <= len(given) <= 3:
        raise InputError(f"{argument} has 1 to 3 sizes, not {len(given)}")
    return tuple(count(size, argument, 1, 32) for size in (*given, 1, 1)[:3])


def limit(value: int | None, argument: str) -> int | None:
    return None if value is None else count(value, argument, 1, 64)


def typed_bytes(value: Any) -> tuple[str, bytes] | None:
    """For a value that knows its own size: "i" for an integer, "f" for a float or else "", and its bytes."""
    if is_instance(value, "numpy", "generic"):
        name = value.dtype.name
        return "f" if "float" in name else "i" if "int" in name or name == "bool" else "", value.tobytes()
    if isinstance(value, ctypes._SimpleCData):
        return "f" if isinstance(value.value, float) else "i", bytes(value)
    if isinstance(value, bytes | bytearray | ctypes.Structure):
        return "", bytes(value)
    return None


@dataclass(frozen=True)
class TensorMap:
    """A tiled TMA descriptor of `array`, as a kernel's argument. Loads find zeros out of bounds.

    `box` is the tile's size along each of the array's dimensions, in the array's order. `swizzle` is in
    bytes: 0, 32, 64 or 128.
    """

    array: Any
    box: Sequence[int]
    swizzle: int = 0

    def __post_init__(self) -> None:
        for size in self.box:
            count(size, "box", 1, 31)
        count(self.swizzle, "swizzle", 0, 31)


@dataclass(frozen=True)
class Emulation:
    """What a run showed, beyond the arrays. It is true if `passed`, and prints as its findings."""

    passed: bool
    """Whether it ran to its end with no error, and with no finding at all if it was strict."""
    arch: str
    diagnostics: tuple[Diagnostic, ...]
    printed: str
    """By `printf`, in the order of the blocks."""
    bank_conflicts: Mapping[int, int] = field(hash=False)
    """For each line that accessed shared memory, the passes over the banks beyond the fewest possible."""
    thread_instructions: int
    _rendered: str = field(repr=False, compare=False)

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        return self._rendered


class KernelFault(Error):
    """An emulated kernel did something wrong: it raced, hung, or touched memory that it may not."""

    def __init__(self, emulation: Emulation) -> None:
        super().__init__(emulation)
        self.emulation = emulation


@dataclass(frozen=True)
class Settings:
    file: str
    kernel: str | None
    grid: tuple[int, ...]
    block: tuple[int, ...]
    cluster: tuple[int, ...]
    shared_bytes: int
    arch: str | None
    strict: bool
    check_ordering: bool
    max_steps: int | None
    max_threads: int | None
    max_memory_bytes: int | None


def emulate(
    ptx: Source,
    grid: Sizes,
    block: Sizes,
    args: Sequence[Any] = (),
    *,
    kernel: str | None = None,
    cluster: Sizes = 1,
    shared_bytes: int = 0,
    variables: Mapping[str, Any] | None = None,
    arch: str | None = None,
    strict: bool = False,
    check_ordering: bool = True,
    raise_on_fault: bool = True,
    max_steps: int | None = None,
    max_threads: int | None = None,
    max_memory_bytes: int | None = None,
) -> Emulation:
    """Runs a kernel on the CPU, in place on its arrays, with a GPU's results to the bit. Ctrl-C stops it.

    Args:
        ptx: The text, or the `pathlib.Path` of a file.
        grid: In blocks: one size, or up to three.
        block: In threads.
        args: One for each `.param`. A CPU array is a pointer to its first element, and None a null pointer.
            An int or a float takes the parameter's type; a NumPy or ctypes scalar has its own. A tuple is a
            struct, whose numbers need types. Bytes are copied as they are. A `TensorMap` is a TMA descriptor.
        kernel: The entry's name, if the module has several.
        cluster: In blocks.
        shared_bytes: Dynamic shared memory.
        variables: Arrays by name. Each sets a `.global` or `.const` variable, and gets its last value.
        arch: The GPU to emulate, such as "sm_90a". The default is the module's `.target`.
        strict: Also fail on what bends the manual, yet works on hardware.
        check_ordering: Find races, missing waits and reads of uninitialised memory.
        raise_on_fault: If false, a run that did not pass is returned like any other.
        max_steps: Raises the limit on the instructions that one warp executes.
        max_threads: Raises the limit on the threads of the grid.
        max_memory_bytes: Raises the limit on the memory for variables, registers and stacks.

    Raises:
        KernelFault: The run did not pass. Its `emulation` has the findings.
        InputError: The text is not PTX, or the launch does not fit the kernel.
        LimitError: The run met a limit, or an instruction that is not emulated.
    """
    if not isinstance(args, list | tuple):
        raise InputTypeError(f"args must be a list or a tuple, not {type(args).__name__}")
    text, file = read_source(ptx)
    settings = Settings(
        file,
        None if kernel is None else str(kernel),
        three_sizes(grid, "grid"),
        three_sizes(block, "block"),
        three_sizes(cluster, "cluster"),
        count(shared_bytes, "shared_bytes", 0, 32),
        None if arch is None else str(arch),
        bool(strict),
        bool(check_ordering),
        limit(max_steps, "max_steps"),
        limit(max_threads, "max_threads"),
        limit(max_memory_bytes, "max_memory_bytes"),
    )
    emulation = _core.emulate(text, tuple(args), dict(variables or {}), settings)
    if raise_on_fault and not emulation.passed:
        raise KernelFault(emulation)
    return emulation

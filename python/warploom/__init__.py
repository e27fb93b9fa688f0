"""Tensor-core matmul for PyTorch, NumPy, CuPy and JAX, and a checker and an emulator for PTX."""

from warploom import expressions
from warploom._check import CheckReport, KernelSummary, check
from warploom._core import __version__, clear_cache, forbid_compiling, has_gpu, linear, matmul
from warploom._diagnostic import Diagnostic
from warploom._emulate import Emulation, KernelFault, TensorMap, emulate
from warploom._errors import EnvironmentError, Error, InputError, InputTypeError, InternalError, LimitError
from warploom._tune import Tuning, tune

__all__ = [
    "CheckReport",
    "Diagnostic",
    "Emulation",
    "EnvironmentError",
    "Error",
    "InputError",
    "InputTypeError",
    "InternalError",
    "KernelFault",
    "KernelSummary",
    "LimitError",
    "TensorMap",
    "Tuning",
    "__version__",
    "check",
    "clear_cache",
    "emulate",
    "expressions",
    "forbid_compiling",
    "has_gpu",
    "linear",
    "matmul",
    "tune",
]

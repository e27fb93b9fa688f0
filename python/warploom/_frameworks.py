"""What differs between array libraries. None is imported until one of its arrays arrives."""

import functools
import importlib
import sys
from typing import Any

from warploom._errors import InputTypeError

Shape = tuple[int, ...]

DLPACK_VERSION = (1, 3)
BITS_AS = {1: "uint8", 2: "uint16", 4: "uint32", 8: "uint64"}


def dtype_name(dtype: Any) -> str:
    """The name of any library's dtype, or of a scalar type such as numpy.float32. A name is its own."""
    return dtype.__name__ if isinstance(dtype, type) else str(dtype).rpartition(".")[2]


@functools.cache
def numpy_dtype(name: str) -> Any:
    numpy = importlib.import_module("numpy")
    return numpy.dtype(getattr(numpy, name, None) or getattr(importlib.import_module("ml_dtypes"), name))


def to_capsule(array: Any, **options: Any) -> object:
    try:
        return array.__dlpack__(max_version=DLPACK_VERSION, **options)
    except TypeError:  # The standard's way to tell a producer older than version 1.
        return array.__dlpack__(**options)


class Adapter:
    """Any DLPack array. On a GPU, the work goes on the default stream and has ended when the call returns."""

    name = "DLPack"
    is_stream_ordered = False
    is_immutable = False

    def export(self, array: Any) -> tuple[object, str]:
        """A DLPack capsule that is ready on `stream(array)`, and the true dtype if it holds only the bits."""
        return to_capsule(array), ""

    def stream(self, array: Any) -> int:
        return 0

    def empty(self, like: Any, shape: Shape, dtype: str, on_gpu: bool) -> Any:
        if hasattr(like, "__array_namespace__"):
            library = like.__array_namespace__()
            return library.empty(shape, dtype=getattr(library, dtype), device=like.device)
        if on_gpu:
            raise InputTypeError(
                f"{type(like).__name__} has no way to allocate on its GPU: it needs __array_namespace__"
            )
        return NumPy().empty(like, shape, dtype, on_gpu)


class NumPy(Adapter):
    name = "NumPy"

    def export(self, array: Any) -> tuple[object, str]:
        return self.export_bits(array)

    def export_bits(self, array: Any, **options: Any) -> tuple[object, str]:
        dtype = array.dtype
        if dtype.kind != "V" and dtype.type.__module__ == "numpy":
            return to_capsule(array, **options), ""
        # DLPack export refuses records and the types of ml_dtypes.
        if not dtype.isnative:
            raise BufferError("its bytes are not in this machine's order")
        bits = (
            array.view(BITS_AS[dtype.itemsize])
            if dtype.itemsize in BITS_AS
            else array[..., None].view("uint8")
        )
        return to_capsule(bits, **options), dtype.name

    def empty(self, like: Any, shape: Shape, dtype: str, on_gpu: bool) -> Any:
        return importlib.import_module("numpy").empty(shape, numpy_dtype(dtype))


class CuPy(NumPy):
    name = "CuPy"
    is_stream_ordered = True

    def export(self, array: Any) -> tuple[object, str]:
        return self.export_bits(
            array, stream=-1
        )  # No ordering is needed: the work goes on CuPy's own stream.

    def stream(self, array: Any) -> int:
        with array.device:
            return sys.modules["cupy"].cuda.get_current_stream().ptr

    def empty(self, like: Any, shape: Shape, dtype: str, on_gpu: bool) -> Any:
        with like.device:
            return sys.modules["cupy"].empty(shape, numpy_dtype(dtype))


class Jax(Adapter):
    name = "JAX"
    is_immutable = True

    def __init__(self) -> None:
        jax = importlib.import_module("jax")
        # A compiled function's output shares its memory with nothing, so it may be filled before anyone sees
        # it. The unused argument puts it on the same device.
        self._zeros = jax.jit(
            lambda like, shape, dtype: jax.numpy.zeros(shape, dtype), static_argnums=(1, 2), keep_unused=True
        )

    def empty(self, like: Any, shape: Shape, dtype: str, on_gpu: bool) -> Any:
        return self._zeros(like, shape, dtype)


adapters: dict[type[Adapter], Adapter] = {}


def the_one(kind: type[Adapter]) -> Adapter:
    return adapters.get(kind) or adapters.setdefault(kind, kind())


def is_instance(array: object, module: str, name: str) -> bool:
    return isinstance(array, getattr(sys.modules.get(module), name, ()))


def adapter_for(array: object, argument: str) -> Adapter:
    """The adapter for every array of this one's type. Arrays of one library get the same object."""
    if is_instance(array, "torch", "Tensor"):
        from warploom._torch import PyTorch, refuse_virtual

        refuse_virtual(type(array), argument)
        return the_one(PyTorch)
    for module, name, kind in (("numpy", "ndarray", NumPy), ("cupy", "ndarray", CuPy), ("jax", "Array", Jax)):
        if is_instance(array, module, name):
            return the_one(kind)
    if hasattr(array, "__dlpack__"):
        return the_one(Adapter)
    raise InputTypeError(f"{argument} must be a tensor or another DLPack array, not {type(array).__name__}")

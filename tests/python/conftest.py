"""The array libraries and devices that every test of a product runs on. One that is absent skips."""

import os
from collections import Counter
from pathlib import Path

import ml_dtypes
import numpy
import pytest

import warploom

# By default JAX takes most of the GPU's memory from the other libraries.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    """Tests neither read nor change the user's kernels and tuned choices."""
    os.environ["WARPLOOM_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


class Library:
    """Moves NumPy arrays to an array library and back."""

    def __init__(self, module, device):
        if device == "cuda" and not warploom.has_gpu():
            pytest.skip("needs a GPU")
        self.module = pytest.importorskip(module)
        self.device = device

    def put(self, values, dtype="bfloat16"):
        return self.module.array(numpy.asarray(values).astype(getattr(ml_dtypes, dtype, dtype)))

    def get(self, array):
        return numpy.asarray(array).astype("float64")

    def dtype(self, array):
        return str(array.dtype).removeprefix("torch.")


class Torch(Library):
    def __init__(self, module, device):
        super().__init__(module, device)
        if device == "cuda" and not self.module.cuda.is_available():
            pytest.skip("needs a CUDA build of PyTorch")

    def put(self, values, dtype="bfloat16"):
        return self.module.tensor(numpy.asarray(values)).to(getattr(self.module, dtype)).to(self.device)

    def get(self, array):
        return array.detach().cpu().double().numpy()


class CuPy(Library):
    def get(self, array):
        return array.get().astype("float64")


class Jax(Library):
    def __init__(self, module, device):
        super().__init__(module, device)
        try:
            self.place = self.module.devices(device)[0]
        except RuntimeError:
            pytest.skip("needs a CUDA build of JAX")

    def put(self, values, dtype="bfloat16"):
        return self.module.device_put(Library("numpy", "cpu").put(values, dtype), self.place)


def on(*names):
    return [pytest.param(name, marks=[pytest.mark.gpu] * name.endswith("cuda")) for name in names]


def open_library(name):
    module, device = name.split("-")
    return {"numpy": Library, "torch": Torch, "cupy": CuPy, "jax": Jax}[module](module, device)


@pytest.fixture(params=on("numpy-cpu", "torch-cpu", "torch-cuda", "cupy-cuda", "jax-cpu", "jax-cuda"))
def library(request):
    return open_library(request.param)


@pytest.fixture(params=on("numpy-cpu", "torch-cpu", "torch-cuda", "cupy-cuda"))
def viewing(request):
    """A library with strided views that can be written."""
    return open_library(request.param)


@pytest.fixture(params=on("torch-cpu", "torch-cuda"))
def tensors(request):
    return open_library(request.param)


@pytest.fixture(params=on("torch-cuda"))
def cuda_tensors(request):
    return open_library(request.param)


@pytest.fixture
def integers():
    """Draws small integers. Their products and sums are exact, so a result must equal the reference."""
    generator = numpy.random.default_rng(1)
    return lambda *shape: generator.integers(-2, 3, shape).astype("float64")


@pytest.fixture
def ptx_samples():
    return Path(__file__).parents[1] / "data" / "ptx"


def pytest_terminal_summary(terminalreporter):
    """One line for each reason to skip. `-rs` would give one for each test function."""
    reasons = Counter(report.longrepr[2] for report in terminalreporter.stats.get("skipped", []))
    for reason, count in reasons.most_common():
        terminalreporter.write_line(f"{count:4} {reason}")

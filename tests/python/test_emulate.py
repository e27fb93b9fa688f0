import ctypes
import pickle
import re
import signal

import numpy
import pytest
from numpy.testing import assert_array_equal

import warploom


def kernel(parameters, body, declarations=""):
    return f"""
.version 8.0
.target sm_80
.address_size 64
{declarations}
.visible .entry main({parameters}) {{
  .reg .pred %p;
  .reg .b32 %r<4>;
  .reg .f32 %f<4>;
  .reg .b64 %rd<4>;
  {body}
  ret;
}}
"""


# target[i] = source[i] * factor + addend, for thread i.
SCALE = kernel(
    ".param .u64 target, .param .u64 source, .param .f32 factor, .param .s32 addend",
    """mov.u32 %r0, %tid.x;
  mul.wide.u32 %rd2, %r0, 4;
  ld.param.u64 %rd0, [target];
  ld.param.u64 %rd1, [source];
  add.u64 %rd0, %rd0, %rd2;
  add.u64 %rd1, %rd1, %rd2;
  ld.param.f32 %f1, [factor];
  ld.param.s32 %r1, [addend];
  cvt.rn.f32.s32 %f2, %r1;
  ld.global.f32 %f0, [%rd1];
  fma.rn.f32 %f0, %f0, %f1, %f2;
  st.global.f32 [%rd0], %f0;""",
)


def floats(count):
    return numpy.arange(count, dtype="float32")


@pytest.mark.parametrize(
    "numbers",
    [(0.5, -3), (numpy.float32(0.5), numpy.int32(-3)), (ctypes.c_float(0.5), ctypes.c_int32(-3))],
    ids=["plain", "numpy", "ctypes"],
)
def test_a_kernel_works_in_place_on_arrays(numbers):
    target = floats(70)
    run = warploom.emulate(SCALE, 1, 64, [target[3:], floats(64), *numbers])
    assert run
    assert (run.arch, run.diagnostics) == ("sm_80", ())
    assert_array_equal(target, [0, 1, 2, *(floats(64) / 2 - 3), 67, 68, 69])


def test_a_kernel_works_on_cpu_tensors():
    torch = pytest.importorskip("torch")
    target = torch.zeros(4, 8)
    warploom.emulate(SCALE, (1, 1, 1), [32], (target, torch.ones(32), 2.0, 1))
    assert (target == 3).all()


def test_a_tuple_is_a_struct_and_variables_go_both_ways():
    ptx = kernel(
        ".param .align 8 .b8 pair[16]",
        """ld.param.u32 %r0, [pair];
  ld.param.u64 %rd0, [pair+8];
  atom.global.add.u32 %r1, [total], %r0;
  st.global.u32 [%rd0], %r1;""",
        ".global .u32 total;",
    )
    before, total = numpy.zeros(1, "uint32"), numpy.array([40], "uint32")
    warploom.emulate(ptx, 1, 1, [(numpy.uint32(2), before)], variables={"total": total})
    assert (before[0], total[0]) == (40, 42)


def test_a_tma_kernel_gives_what_an_h100_gave(ptx_samples):
    folder = ptx_samples / "runs" / "triton-tma-swizzle128"
    x, d, plain = (
        numpy.load(folder / "x.npy"),
        numpy.zeros((50, 104), "f2"),
        numpy.zeros((2, 2, 32, 64), "f2"),
    )
    described = [(warploom.TensorMap(array, (32, 64), swizzle=128), 50, 104, 104, 1) for array in (x, d)]
    arguments = [*described[0], *described[1], plain, None, None]
    warploom.emulate(folder / "kernel.ptx", (2, 2), 128, arguments, shared_bytes=4104, arch="sm_90a")
    assert_array_equal(d, numpy.load(folder / "expected" / "d.npy"))
    assert_array_equal(plain, numpy.load(folder / "expected" / "plain.npy"))


def test_a_fault_raises_and_touches_nothing_outside():
    whole = floats(64)
    with pytest.raises(warploom.KernelFault, match=r"st\.global\.f32") as raised:
        warploom.emulate(SCALE, 1, 64, [whole[:32], floats(64), 0.0, 7])
    assert_array_equal(whole[32:], floats(64)[32:])
    (finding,) = pickle.loads(pickle.dumps(raised.value)).emulation.diagnostics
    assert "out-of-bounds" in finding.code
    assert "args[0]" in finding.message


def test_a_race_shows_through_two_views_of_one_array():
    whole = floats(96)
    arguments = [whole[32:], whole[:64], 1.0, 0]
    run = warploom.emulate(SCALE, 1, 64, arguments, raise_on_fault=False)
    assert not run
    assert "race" in run.diagnostics[0].code
    assert warploom.emulate(SCALE, 1, 64, arguments, check_ordering=False)


def test_a_read_only_array_is_not_written():
    frozen = floats(32)
    frozen.flags.writeable = False
    with pytest.raises(warploom.KernelFault):
        warploom.emulate(SCALE, 1, 32, [frozen, floats(32), 0.0, 7])
    assert_array_equal(frozen, floats(32))


@pytest.mark.parametrize(
    ("changes", "kind", "message"),
    [
        ({"grid": 0}, ValueError, "grid takes integers from 1"),
        ({"block": (1, 1, 1, 1)}, ValueError, "block has 1 to 3 sizes, not 4"),
        ({"block": 32.0}, TypeError, "block takes integers, not float"),
        ({"kernel": "other"}, ValueError, "other"),
        ({"args": floats(4)}, TypeError, "args must be a list or a tuple"),
        ({"args": [floats(1), "x", 1.0, 1]}, TypeError, "args[1] must be an array"),
        ({"args": [floats(1), floats(1), 1.0, 0.5]}, ValueError, "addend"),
        ({"args": [floats(1), floats(1), 1.0, 2**40]}, ValueError, "addend"),
        ({"args": [floats(1), floats(1), 1.0, 2**70]}, ValueError, "args[3]"),
        (
            {"args": [warploom.TensorMap(floats(4), (2, 2))]},
            ValueError,
            "args[0] needs a box with one size for each",
        ),
        ({"variables": {"v": floats(4)[::2]}}, ValueError, "variables['v'] must be contiguous"),
    ],
)
def test_bad_arguments_are_named(changes, kind, message):
    arguments = {"ptx": SCALE, "grid": 1, "block": 1, "args": [floats(1), floats(1), 1.0, 1]}
    with pytest.raises(kind, match=re.escape(message)):
        warploom.emulate(**arguments | changes)


def test_a_gpu_tensor_is_refused(cuda_tensors):
    with pytest.raises(ValueError, match="is on cuda:0, but the emulator runs on the CPU"):
        warploom.emulate(SCALE, 1, 1, [cuda_tensors.put([0]), floats(1), 1.0, 1])


# Counts for minutes, then sets a flag.
LONG_LOOP = kernel(
    ".param .u64 flag",
    """mov.u32 %r0, 1;
again:
  add.u32 %r0, %r0, 1;
  setp.ne.u32 %p, %r0, 0;
  @%p bra again;
  ld.param.u64 %rd0, [flag];
  st.global.u32 [%rd0], 1;""",
)


def test_a_long_loop_meets_the_step_limit():
    with pytest.raises(warploom.LimitError, match="1000"):
        warploom.emulate(LONG_LOOP, 1, 1, [numpy.zeros(1, "uint32")], max_steps=1000)


@pytest.fixture
def ctrl_c_soon():
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    yield lambda: signal.setitimer(signal.ITIMER_REAL, 0.1)
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, before)


def test_ctrl_c_stops_a_kernel(ctrl_c_soon):
    flag = numpy.zeros(1, "uint32")
    ctrl_c_soon()
    with pytest.raises(KeyboardInterrupt):
        warploom.emulate(LONG_LOOP, 1, 1, [flag], max_steps=2**40)
    assert flag[0] == 0


def test_ctrl_c_stops_a_product(ctrl_c_soon):
    a, out = numpy.ones((4096, 4096), "float16"), numpy.zeros((4096, 4096), "float16")
    ctrl_c_soon()
    with pytest.raises(KeyboardInterrupt):
        warploom.matmul(a, a, out=out)
    assert not out.all()

import math

import ml_dtypes
import numpy
import pytest
from numpy.testing import assert_array_equal

import warploom


def assert_holds(library, result, expected):
    assert_array_equal(library.get(result), numpy.asarray(expected), strict=True)


@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
@pytest.mark.parametrize(("m", "n", "k"), [(128, 256, 64), (33, 17, 29)])
def test_a_product_is_the_callers_kind_of_array(library, integers, dtype, m, n, k):
    a, b = integers(m, k), integers(k, n)
    given = library.put(a, dtype)
    result = warploom.matmul(given, library.put(b, dtype))
    assert type(result) is type(given)
    assert library.dtype(result) == dtype
    assert result.device == given.device
    assert_holds(library, result, a @ b)


@pytest.mark.parametrize(
    ("a_shape", "b_shape"),
    [
        ((9,), (9,)),
        ((9,), (9, 5)),
        ((4, 9), (9,)),
        ((9,), (3, 9, 5)),
        ((2, 3, 4, 9), (9,)),
        ((2, 3, 4, 9), (9, 5)),
        ((3, 1, 9), (9, 5)),
        ((4, 9), (3, 9, 1)),
        ((3, 4, 9), (3, 9, 5)),
        ((2, 1, 4, 9), (3, 9, 5)),
        ((0, 9), (9, 5)),
        ((4, 9), (9, 0)),
        ((4, 0), (0, 5)),
        ((0, 4, 9), (1, 9, 5)),
    ],
    ids=str,
)
def test_vectors_batches_and_empty_arrays_follow_matmuls_rules(library, integers, a_shape, b_shape):
    a, b = integers(*a_shape), integers(*b_shape)
    assert_holds(library, warploom.matmul(library.put(a), library.put(b)), a @ b)


@pytest.mark.parametrize(
    ("view_a", "view_b"),
    [
        pytest.param(lambda x: x[0].T, lambda x: x[1].T, id="column-major"),
        pytest.param(lambda x: x[0, 1:, 1:], lambda x: x[1, 1:, 3:], id="misaligned"),
        pytest.param(lambda x: x[0, ::2, ::2], lambda x: x[1, ::2, ::3], id="no unit stride"),
        pytest.param(lambda x: x[:, :5], lambda x: x[0], id="batches with gaps"),
        pytest.param(lambda x: x.swapaxes(0, 1), lambda x: x[0], id="swapped batches"),
    ],
)
def test_inputs_may_be_strided(viewing, integers, view_a, view_b):
    values = integers(3, 16, 16)
    given = viewing.put(values)
    assert_holds(viewing, warploom.matmul(view_a(given), view_b(given)), view_a(values) @ view_b(values))


def test_random_views_of_random_shapes(integers):
    generator = numpy.random.default_rng(2)

    def random_view(shape, broadcasts):
        order = generator.permutation(len(shape))
        stored = [1 if broadcasts and generator.random() < 0.15 else size for size in shape]
        steps = generator.choice([1, 1, 1, 2, -1], len(shape))
        base = integers(*(stored[axis] * abs(steps[axis]) for axis in order)).astype(ml_dtypes.bfloat16)
        view = base.transpose(numpy.argsort(order))[(*(slice(None, None, step) for step in steps), ...)]
        return numpy.broadcast_to(view, shape) if broadcasts else view

    def batch_of(sizes):
        return [
            size if generator.random() < 0.6 else 1 for size in sizes[generator.integers(len(sizes) + 1) :]
        ]

    for _ in range(100):
        sizes, (m, n, k) = generator.integers(1, 4, 3), generator.choice([1, 2, 5, 8], 3)
        a = random_view((*batch_of(sizes), m, k), broadcasts=True)
        b = random_view((*batch_of(sizes), k, n), broadcasts=True)
        expected = a.astype("float64") @ b.astype("float64")
        out = warploom.matmul(a, b, out=random_view(expected.shape, broadcasts=False))
        assert_array_equal(out.astype("float64"), expected, f"{a.shape} {a.strides} {b.shape} {b.strides}")


@pytest.mark.parametrize(
    "view",
    [
        pytest.param(lambda x: x[0, :8, 8:], id="half of each row"),
        pytest.param(lambda x: x[1, 1:9, 3:11].T, id="column-major"),
        pytest.param(lambda x: x[0, ::2, ::2], id="no unit stride"),
    ],
)
def test_out_may_be_a_view_and_nothing_around_it_changes(viewing, integers, view):
    a, b, expected = integers(8, 24), integers(24, 8), integers(2, 16, 16)
    whole = viewing.put(expected)
    out = view(whole)
    assert warploom.matmul(viewing.put(a), viewing.put(b), out=out) is out
    view(expected)[...] = a @ b
    assert_holds(viewing, whole, expected)


def test_out_may_lie_between_the_rows_of_an_input(viewing, integers):
    values, b = integers(3, 4, 16), integers(8, 8)
    whole = viewing.put(values)
    warploom.matmul(whole[..., :8], viewing.put(b), out=whole[..., 8:])
    assert_holds(viewing, whole[..., 8:], values[..., :8] @ b)


def test_out_dtype_keeps_what_bfloat16_would_round(library):
    a, b = library.put([[256, 1]]), library.put([[1], [1]])
    float32 = library.put([0], "float32").dtype
    assert_holds(library, warploom.matmul(a, b), [[256.0]])
    for spelling in ("f32", "FP32", float32, numpy.float32):
        result = warploom.matmul(a, b, out_dtype=spelling)
        assert result.dtype == float32
        assert_holds(library, result, [[257.0]])


def test_the_dtype_of_out_is_the_results(viewing):
    out = viewing.put([[0]], "float32")
    assert_holds(
        viewing, warploom.matmul(viewing.put([[256, 1]]), viewing.put([[1], [1]]), out=out), [[257.0]]
    )


def test_a_nan_stays_in_its_row(library, integers):
    a, b = integers(5, 16), integers(16, 8)
    a[2, 3] = math.nan
    assert_holds(library, warploom.matmul(library.put(a), library.put(b)), a @ b)


@pytest.mark.parametrize(("x_shape", "w_shape"), [((2, 3, 16), (8, 16)), ((16,), (8, 16)), ((3, 16), (16,))])
def test_linear_takes_weights_by_rows(library, integers, x_shape, w_shape):
    x, w = integers(*x_shape), integers(*w_shape)
    bias = integers(*w_shape[:-1])
    assert_holds(library, warploom.linear(library.put(x), library.put(w)), x @ w.T)
    result = warploom.linear(library.put(x), library.put(w), library.put(bias))
    assert library.dtype(result) == "bfloat16"
    assert_holds(library, result, x @ w.T + bias)


@pytest.mark.parametrize("bias_dtype", ["bfloat16", "float32"])
def test_the_bias_joins_the_sum_before_it_is_rounded(library, bias_dtype):
    result = warploom.linear(library.put([[256, 1]]), library.put([[1, 1]]), library.put([-256], bias_dtype))
    assert_holds(library, result, [[1.0]])


def test_linear_with_a_bias_writes_to_out(viewing, integers):
    x, w, bias = integers(4, 16), integers(8, 16), integers(8)
    out = viewing.put(integers(8, 4)).T
    assert warploom.linear(viewing.put(x), viewing.put(w), viewing.put(bias), out=out) is out
    assert_holds(viewing, out, x @ w.T + bias)


class Foreign:
    """An array of no known library, that speaks the DLPack of before version 1."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


def test_any_dlpack_array_will_do(integers):
    a, b = integers(5, 8), integers(8, 3)
    operands = Foreign(a.astype("float16")), Foreign(b.astype("float16"))
    assert_array_equal(warploom.matmul(*operands), a @ b)
    out = Foreign(numpy.zeros((5, 3), "float32"))
    assert warploom.matmul(*operands, out=out) is out
    assert_array_equal(out.array, a @ b)


@pytest.mark.gpu
def test_cupy_work_is_ordered_on_its_current_stream():
    if not warploom.has_gpu():
        pytest.skip("needs a GPU")
    cupy = pytest.importorskip("cupy")
    a, b = cupy.zeros((256, 256), "float16"), cupy.ones((256, 256), "float16")
    warploom.matmul(a, b)
    wait = cupy.RawKernel(
        'extern "C" __global__ void f() { for (int i = 0; i < 50; ++i) __nanosleep(1000000); }', "f"
    )
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True):
        wait((1,), (1,), ())
        a.fill(1)
        assert_array_equal(warploom.matmul(a, b).get(), 256)

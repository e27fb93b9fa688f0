import re

import numpy
import pytest

import warploom


def refused(kind, message):
    return pytest.raises(kind, match=re.escape(message))


def ones(*shape, dtype="float16"):
    return numpy.ones(shape, dtype)


@pytest.mark.parametrize(
    ("a", "b", "message"),
    [
        ((2, 3), (4, 5), "a (2, 3) and b (4, 5) cannot be multiplied: a has 3 columns, but b has 4 rows"),
        ((3,), (4,), "a has 3 elements, but b has 4 elements"),
        ((2, 4, 3), (5, 3, 4), "the batch dimensions of a (2, 4, 3) and b (5, 3, 4) do not broadcast"),
        ((3,), (), "b must have at least 1 dimension"),
    ],
)
def test_shapes_that_do_not_fit(library, a, b, message):
    with refused(RuntimeError, message) as raised:
        warploom.matmul(library.put(ones(*a)), library.put(ones(*b)))
    assert isinstance(raised.value, ValueError)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((ones(2, 3), ones(3, 5)), "x has 3 columns, but w has 5 columns"),
        ((ones(2, 3), ones(2, 5, 3)), "w must have the shape (N, K) or (K,), but has (2, 5, 3)"),
        (
            (ones(2, 3), ones(5, 3), ones(2)),
            "bias (2,) does not broadcast to (2, 5); for one value in each row, reshape it to (2, 1)",
        ),
        ((ones(2, 3), ones(5, 3), ones(1, 2, 5)), "bias (1, 2, 5) does not broadcast"),
        ((ones(2, 3), ones(5, 3), ones(5, dtype="int32")), "bias must be bfloat16, float16 or float32"),
    ],
)
def test_linear_names_its_own_arguments(arguments, message):
    with refused(warploom.InputError, message):
        warploom.linear(*arguments)


@pytest.mark.parametrize(
    ("b", "options", "message"),
    [
        ([[1.0]], {}, "b must be a tensor or another DLPack array, not list"),
        (None, {}, "b must be a tensor or another DLPack array, not NoneType"),
        (ones(1, 1, dtype="float32"), {}, "a and b must have the same dtype, but have float16 and float32"),
        (ones(1, 1, dtype="int64"), {}, "b has dtype int64"),
        (ones(1, 1, dtype=">f2"), {}, "b cannot be read as a dense array"),
        (ones(1, 1), {"out_dtype": "f17"}, "out_dtype: "),
        (
            ones(1, 1),
            {"out_dtype": "f32", "out": ones(1, 1)},
            "out has dtype float16, but out_dtype is float32",
        ),
    ],
)
def test_wrong_types(b, options, message):
    with refused(TypeError, message) as raised:
        warploom.matmul(ones(1, 1), b, **options)
    assert isinstance(raised.value, RuntimeError)


def test_a_format_with_no_kernel_is_not_implemented(library):
    a = library.put(ones(2, 2), "float32")
    with refused(NotImplementedError, "f32"):
        warploom.matmul(a, a)


def test_too_many_dimensions():
    with refused(warploom.LimitError, "a has 17 dimensions, but at most 16"):
        warploom.matmul(ones(*[1] * 17), ones(1))


@pytest.mark.parametrize(
    ("out", "message"),
    [
        (lambda whole: whole[2], "out must have the result's shape (2, 4, 4), but has (4, 4)"),
        (lambda whole: whole[:2], "out overlaps a"),
        (lambda whole: whole[1:3], "out overlaps a"),
        (lambda whole: whole[4:6], "out overlaps b"),
    ],
)
def test_an_out_that_does_not_fit_is_left_alone(viewing, integers, out, message):
    values = integers(6, 4, 4)
    whole = viewing.put(values)
    with refused(RuntimeError, message):
        warploom.matmul(whole[:2], whole[5], out=out(whole))
    numpy.testing.assert_array_equal(viewing.get(whole), values)


def test_out_may_not_overlap_the_bias():
    out = ones(2, 5)
    with refused(warploom.InputError, "out overlaps bias"):
        warploom.linear(ones(2, 3), ones(5, 3), out[1], out=out)


@pytest.mark.parametrize("strides", [(0, 8, 2), (8, 8, 2), (32, 2, 2), (32, 8, 0)])
def test_out_may_not_overlap_itself(strides):
    out = numpy.lib.stride_tricks.as_strided(ones(32), (2, 4, 4), strides)
    with refused(warploom.InputError, "out overlaps itself"):
        warploom.matmul(ones(2, 4, 4), ones(4, 4), out=out)


def test_a_read_only_array_is_an_input_but_no_out():
    frozen = ones(2, 2)
    frozen.flags.writeable = False
    assert (warploom.matmul(frozen, frozen) == 2).all()
    with refused(warploom.InputError, "out is read-only"):
        warploom.matmul(ones(2, 2), ones(2, 2), out=frozen)


def test_jax_arrays_are_never_written_and_its_gradients_never_lost():
    jax = pytest.importorskip("jax")
    a, out = jax.numpy.ones((2, 2), "float16"), jax.numpy.zeros((2, 2), "float16")
    with refused(warploom.InputError, "out is read-only"):
        warploom.matmul(a, a, out=out)
    with refused(TypeError, "a cannot be read as a dense array"):
        jax.grad(lambda x: warploom.matmul(x, a).sum())(a)

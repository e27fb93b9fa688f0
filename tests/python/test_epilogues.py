import re

import numpy
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import warploom
from warploom import expressions
from warploom.expressions import acc, operand


def silu(x):
    return x / (1 + numpy.exp(-x))


def test_arrays_and_numbers_are_bound_by_name(library, integers):
    x, w, row, column, skip = (
        integers(2, 5, 16),
        integers(8, 16),
        integers(8),
        integers(5, 1),
        integers(2, 5, 8),
    )
    arrays = {
        "row": library.put(row),
        "column": library.put(column, "float32"),
        "skip": library.put(skip, "float16"),
    }
    for alpha in (2, numpy.float32(0.5)):
        result = warploom.linear(
            library.put(x),
            library.put(w),
            epilogue="relu(alpha * acc + row) * column + skip",
            operands=arrays | {"alpha": alpha},
        )
        assert_array_equal(library.get(result), numpy.maximum(alpha * x @ w.T + row, 0) * column + skip)


def test_a_bias_comes_first_unless_the_epilogue_places_it(library, integers):
    x, w, bias = integers(4, 16), integers(8, 16), integers(8)
    arrays = library.put(x), library.put(w), library.put(bias)
    assert_array_equal(
        library.get(warploom.linear(*arrays, epilogue="relu(acc)")), numpy.maximum(x @ w.T + bias, 0)
    )
    assert_array_equal(library.get(warploom.linear(*arrays, epilogue="2 * acc - bias")), 2 * x @ w.T - bias)


def test_a_gated_pair_halves_the_width(library, integers):
    x, w, bias, skip = integers(3, 4, 16), integers(32, 16), integers(32), integers(3, 4, 16)
    result = warploom.linear(
        *map(library.put, (x, w, bias)),
        epilogue="swiglu(acc) + skip",
        operands={"skip": library.put(skip)},
        out_dtype="f32",
    )
    gate, up = numpy.split(x @ w.T + bias, 2, axis=-1)
    assert_allclose(library.get(result), silu(gate) * up + skip, rtol=1e-5, atol=1e-4, strict=True)


def test_further_outputs_come_in_a_tuple(library, integers):
    a, b = integers(3, 5, 16), integers(16, 8)
    epilogue = "out before = acc; out rows = row_max(acc); out columns = col_sum(acc); relu(acc)"
    results = warploom.matmul(library.put(a), library.put(b), epilogue=epilogue)
    product = a @ b
    assert [library.dtype(result) for result in results] == ["bfloat16", "bfloat16", "float32", "float32"]
    for result, expected in zip(
        results, [product.clip(0), product, product.max(-1), product.sum(-2)], strict=True
    ):
        assert_array_equal(library.get(result), expected, strict=True)


def test_a_residual_is_added_in_place_and_an_output_may_be_given(viewing, integers):
    a, b, skip = integers(2, 5, 16), integers(16, 8), integers(2, 5, 8)
    stream, sums = viewing.put(skip), viewing.put(integers(5, 2), "float32").T
    epilogue = "out sums = row_sum(acc); acc + skip"
    results = warploom.matmul(
        viewing.put(a), viewing.put(b), epilogue=epilogue, operands={"skip": stream, "sums": sums}, out=stream
    )
    assert results[0] is stream
    assert results[1] is sums
    assert_array_equal(viewing.get(stream), a @ b + skip)
    assert_array_equal(viewing.get(sums), (a @ b).sum(-1))


def test_random_operands_broadcast_as_in_numpy(integers):
    generator = numpy.random.default_rng(3)
    for _ in range(60):
        *batch, m, n = generator.choice([1, 2, 3], generator.integers(2, 5))
        a = integers(*[(*batch, m, 4), (4,)][int(generator.random() < 0.15)])
        b = integers(*[(4, n), (*batch, 4, n), (4,)][generator.integers(3)])
        product = a @ b
        sizes = [size if generator.random() < 0.6 else 1 for size in product.shape]
        term = integers(*sizes[generator.integers(len(sizes) + 1) :])
        given = [numpy.asarray(each, "float16") for each in (a, b, term)]
        result = warploom.matmul(*given[:2], epilogue="acc + term", operands={"term": given[2]})
        assert_array_equal(
            result.astype("float64"), product + term, f"{a.shape} {b.shape} {term.shape}", strict=True
        )


def test_pythons_operators_build_the_same_epilogue(integers):
    scaled = 2 * acc - operand("bias") / numpy.float32(4)
    epilogue = expressions.clamp(-scaled, -3, 3) * abs(scaled) + (1 - acc)
    a, b, bias = integers(4, 16), integers(16, 8), integers(8)
    given = {"operands": {"bias": bias.astype("float16")}, "out_dtype": "f32"}
    exact = 2 * a @ b - bias / 4
    expected = (-exact).clip(-3, 3) * abs(exact) + 1 - a @ b
    for form in (epilogue, str(epilogue)):
        assert_array_equal(
            warploom.matmul(a.astype("float16"), b.astype("float16"), epilogue=form, **given), expected
        )
    assert (
        expressions.with_outputs(expressions.gelu(acc), top=expressions.row_max(acc))
        == "out top = row_max(acc); gelu(acc)"
    )
    with pytest.raises(TypeError, match="not ndarray"):
        acc + bias


def ones(*shape):
    return numpy.ones(shape, "float16")


SHARED = ones(4, 6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"epilogue": "acc + )"}, "acc + )\n"),
        ({"epilogue": "acc + skip"}, "unknown name 'skip'; give it in operands="),
        ({"epilogue": "acc * s", "operands": {"s": ones(3)}}, "reshape it to (3, 1)"),
        (
            {"epilogue": "acc * s", "operands": {"s": ones(2, 3, 6)}},
            "s (2, 3, 6) does not broadcast to (3, 6)",
        ),
        ({"epilogue": "swiglu(acc) * s", "operands": {"s": ones(6)}}, "s (6,) does not broadcast to (3, 3)"),
        (
            {"epilogue": "acc * s", "operands": {"s": "2"}},
            "s must be a tensor or another DLPack array, not str",
        ),
        ({"epilogue": "acc", "operands": {"s": 2}}, "the epilogue does not use the operand 's'"),
        ({"epilogue": "acc * s", "operands": [2]}, "operands must map names to arrays and numbers"),
        ({"epilogue": lambda acc: acc}, "epilogue must be a str or a warploom.expressions.Expression"),
        ({"operands": {"s": 2}}, "there is no epilogue"),
        (
            {"epilogue": "acc + s", "operands": {"s": SHARED[1:]}, "out": SHARED[:3]},
            "out overlaps s, and is not exactly",
        ),
        (
            {"epilogue": "out s = acc; -acc", "operands": {"s": SHARED[:3]}, "out": SHARED[:3]},
            "out overlaps s",
        ),
        ({"epilogue": "swiglu(acc)", "out": ones(3, 6)}, "out must have the result's shape (3, 3)"),
        ({"max_workspace_bytes": -1}, "max_workspace_bytes must be None or an integer"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(warploom.InputError, match=re.escape(message)):
        warploom.matmul(ones(3, 4), ones(4, 6), **options)


def test_a_mistake_in_the_text_has_a_caret_under_it():
    with pytest.raises(warploom.InputError) as raised:
        warploom.matmul(ones(3, 4), ones(4, 6), epilogue="2 * acc + skip", operands={"skip": ones(5)})
    *_, text, caret = str(raised.value).splitlines()
    assert caret.index("^") == text.index("skip")

import csv
import itertools
from collections import Counter

import pytest

from bench.options import parse_options, tables, unsupported_suites
from bench.report import Measurement, summary, table_line, write_csv
from bench.shapes import KINDS, Case, Shape, random_shapes


def test_by_default_every_suite_runs_or_says_why_not():
    options = parse_options([])
    assert [(cases[0].shape.suite, len(cases)) for cases in tables(options)] == [
        ("large", 16),
        ("decode", 24),
        ("ragged", 10),
    ]
    assert unsupported_suites(options) == ["grouped"]


def test_each_dtype_and_layout_gets_a_table():
    options = parse_options(["--shape", "8x16x32", "--dtype", "bf16", "f16", "--b-layout", "row", "col"])
    assert [(case.dtype, case.b_layout) for (case,) in tables(options)] == [
        ("bf16", "row"),
        ("bf16", "col"),
        ("f16", "row"),
        ("f16", "col"),
    ]


@pytest.mark.parametrize("suite", KINDS)
def test_random_shapes_follow_their_seed(suite):
    shapes = random_shapes(suite, 20, seed=1)
    assert shapes == random_shapes(suite, 20, seed=1)
    assert len({(each.m, each.n, each.k) for each in shapes + random_shapes(suite, 20, seed=2)}) == 40


def test_only_contiguous_axes_can_be_misaligned():
    shape = Shape("ragged", 9, 16, 9)
    assert Case(shape, a_layout="row", b_layout="col").misaligned_axes == {"k"}
    assert Case(shape, a_layout="col", b_layout="row").misaligned_axes == {"m"}


def test_the_report_has_the_mean_the_worst_and_every_wrong_result(tmp_path):
    case = Case(Shape("large", 1000, 1000, 1000))
    rows = [[Measurement(case, "ours", 1e-6, speedup, wrong)] for speedup, wrong in ((0.5, 0), (8, 3))]
    assert [line.split()[-1] for line in summary(rows).splitlines()] == ["2.000", "0.500"]
    assert "WRONG" not in table_line(rows[0])
    assert "WRONG: 3 from ours" in table_line(rows[1])
    write_csv(tmp_path / "out.csv", rows[1], "a GPU")
    (record,) = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert (record["m"], record["us"], record["speedup"], record["wrong_elements"]) == (
        "1000",
        "1.00",
        "8.000",
        "3",
    )


@pytest.mark.parametrize("rounds_partial_sums", [False, True])
def test_the_check_catches_a_dropped_step_of_k(rounds_partial_sums):
    torch = pytest.importorskip("torch")
    from bench.operands import Operands, wrong_elements

    torch.manual_seed(1)
    a, b = torch.randn(64, 16384).bfloat16(), torch.randn(16384, 64).bfloat16()

    def wrong(out):
        return wrong_elements(Operands(a, b, out.bfloat16()), rounds_partial_sums=rounds_partial_sums)

    assert wrong(a.float() @ b.float()) == 0
    assert wrong(a[:, 16:].float() @ b[16:].float()) > 0
    assert wrong(torch.full((64, 64), torch.nan)) == 64 * 64


@pytest.mark.parametrize("count", [2, 3, 4])
def test_each_contender_follows_each_other_equally_often(count):
    pytest.importorskip("torch")
    from bench.device_time import balanced_orders

    followers = Counter(pair for order in balanced_orders(count) for pair in itertools.pairwise(order))
    assert followers == dict.fromkeys(itertools.permutations(range(count), 2), 2)


@pytest.mark.parametrize(
    ("a_layout", "epilogue"), [("row", ""), ("col", ""), ("row", "swiglu"), ("row", "bias-gelu-residual")]
)
def test_every_contender_computes_the_product(tensors, monkeypatch, a_layout, epilogue):
    from bench import contenders, operands

    monkeypatch.setattr(operands, "MOST_SETS", 1)
    case = Case(Shape("ragged", 33, 18, 29), a_layout=a_layout, epilogue=epilogue)
    for contender in contenders.contenders_for(case, tuned=False):
        (given,) = operands.operand_sets(case, tensors.device)
        if contender.applies_epilogue:
            given = operands.with_epilogue(given, epilogue)
        launch = contender.prepare(case, given)
        given.a.normal_()
        launch()
        assert operands.wrong_elements(given, rounds_partial_sums=contender.rounds_partial_sums) == 0, (
            contender.name
        )

import pytest

import warploom

KERNEL = """\
.version 8.0
.target sm_80
.address_size 64
.visible .entry fill(.param .u64 address) {
  .reg .b64 %rd<2>;
  .reg .b32 %r<2>;
  ld.param.u64 %rd0, [address];
  mov.u32 %r0, %tid.x;
  st.global.u32 [%rd0], %r0;
  ret;
}
"""


def test_a_sound_module_passes_with_a_summary():
    report = warploom.check(KERNEL)
    assert report
    assert report.diagnostics == ()
    assert [(kernel.name, kernel.line, kernel.mma) for kernel in report.kernels] == [("fill", 4, {})]


def test_a_finding_is_a_value_with_its_place_and_fields():
    broken = KERNEL.replace("[%rd0], %r0", "[%rd0], %r7")
    report = warploom.check(broken)
    assert not report
    (finding,) = report.diagnostics
    assert (finding.line, finding.severity, finding.code) == (9, "error", "undefined-register")
    assert finding.fields["name"] == "%r7"
    assert {finding} == set(warploom.check(broken.encode()).diagnostics)
    assert str(finding) in str(report)
    assert "st.global.u32 [%rd0], %r7;" in str(report)


def test_a_path_is_read_and_names_the_findings(ptx_samples):
    path = ptx_samples / "faults" / "wmma-not-chained" / "kernel.ptx"
    report = warploom.check(path)
    assert report.ok
    assert {(each.file, each.code) for each in report.diagnostics} == {(str(path), "accumulator-not-chained")}
    assert sum(report.kernels[0].mma.values()) > 0
    assert warploom.check(path, ignore="accumulator-not-chained").diagnostics == ()


def test_options_reach_the_checker(ptx_samples):
    assert not warploom.check(KERNEL, arch="sm_75")
    path = ptx_samples / "runs" / "nvcc-wmma-f16-f32" / "kernel.ptx"
    codes = {each.code for each in warploom.check(path, expect_tile=(256, 256, 256)).diagnostics}
    assert "mma-count-mismatch" in codes


def test_binary_text_is_a_finding():
    report = warploom.check(b"\x7fELF\xff\xfe\x00\x01")
    assert not report
    assert "<ptx>:1:" in str(report)


@pytest.mark.parametrize(
    ("arguments", "kind", "message"),
    [
        ({"ptx": 7}, TypeError, "ptx must be a str, bytes or a pathlib.Path, not int"),
        ({"ptx": "kernel.ptx"}, ValueError, "to read a file, pass pathlib.Path"),
        ({"ptx": KERNEL, "arch": "hopper?"}, ValueError, "hopper"),
        ({"ptx": KERNEL, "ignore": ["no-such-code"]}, ValueError, "no-such-code"),
    ],
)
def test_bad_arguments_are_named(arguments, kind, message):
    with pytest.raises(kind, match=message):
        warploom.check(**arguments)

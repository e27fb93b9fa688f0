"""Writes launches that apply single instructions to random and special values.

    python tests/emulator/hardware_sweep.py DIR
    warploom run DIR/scalar --compare        # on a GPU; likewise for the other folders

Row i of the buffer `d` holds the results of the kernel's i-th case, and `sums` a checksum of each row.
tests/data/emulator/hardware has these launches with the `sums` that an H100 gave. Needs NumPy and `ptxas`.
"""

import itertools
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

THREADS = 1024
HEADER = ".version 8.7\n.target sm_90a\n.address_size 64\n"
FORMATS = {"f16": (5, 10), "bf16": (8, 7), "f32": (8, 23), "f64": (11, 52), "e4m3": (4, 3), "e5m2": (5, 2)}
random = np.random.default_rng(2)


def spellings(pattern):
    """`add.{|rz}.f32` is `add.f32` and `add.rz.f32`."""
    parts = [part.split("|") for part in re.split(r"[{}]", pattern)]
    return [re.sub(r"\.+", ".", "".join(words)).rstrip(".") for words in itertools.product(*parts)]


def floats(name, count, spread):
    """Codes whose exponents lie within `spread` of 1."""
    exponent, fraction = FORMATS[name]
    bias = 2 ** (exponent - 1) - 1
    fields = np.clip(bias + random.integers(-spread, spread + 1, count), 0, 2 * bias).astype(np.uint64)
    digits = random.integers(0, 2**fraction, count, np.uint64)
    short = np.where(random.random(count) < 0.3, random.integers(0, fraction, count), 0).astype(np.uint64)
    signs = random.integers(0, 2, count, np.uint64) << np.uint64(exponent + fraction)
    return signs | fields << np.uint64(fraction) | digits >> short << short


def special_floats(name):
    exponent, fraction = FORMATS[name]
    unit = 1 << fraction
    one, infinity = (2 ** (exponent - 1) - 1) * unit, (2**exponent - 1) * unit
    codes = [0, 1, unit - 1, unit, one - 1, one, one + unit // 2, infinity - 1, infinity, infinity + 1]
    codes.append(infinity + unit - 2)
    return np.array(codes + [code | 1 << (exponent + fraction) for code in codes], np.uint64)


def scalar_operands(kind):
    """Three operands: every pair of special values, then random ones."""
    if kind in FORMATS:
        special = special_floats(kind)
        spreads = (2, 12, 34, 2 ** (FORMATS[kind][0] - 1))
        values = np.concatenate([floats(kind, 3 * THREADS // 8, s).reshape(3, -1) for s in spreads * 2], 1)
    elif kind == "count":
        special = np.array([0, 1, 7, 8, 15, 16, 17, 31, 32, 33, 63, 64, 65, 255, 256, 2**32 - 1], np.uint64)
        values = random.integers(0, 40, (3, THREADS), np.uint64)
    else:
        edges = [2**bits + step for bits in (0, 7, 15, 23, 31, 32, 63) for step in (-1, 0)]
        special = np.array([*edges, 2**64 - 1, 2**64 - 2, 2**64 - 2**31, 2**64 - 2**15], np.uint64)
        values = random.integers(-(2**63), 2**63, (3, THREADS)) >> random.integers(0, 64, (3, THREADS))
        values = values.astype(np.uint64)
    pairs = len(special) ** 2
    values[:, :pairs] = [
        np.repeat(special, len(special)),
        np.tile(special, len(special)),
        random.choice(special, pairs),
    ]
    return values | values[:, ::-1] << np.uint64(16) if kind in ("f16", "bf16") else values


INT, ROUND, WHOLE = "{u16|s16|u32|s32|u64|s64}", "{rn|rz|rm|rp}", "{rni|rzi|rmi|rpi}"
ANY_INT, FLOAT = "{u8|s8|u16|s16|u32|s32|u64|s64}", "{f16|bf16|f32|f64}"
REAL, LONG = "{f16|f16x2|bf16|bf16x2|f32|f64}", "{u32|s32|u64|s64}"

# The result and the operands: an index into the mnemonic's types, `w` for twice the first, `n` for a count,
# or a type.
SCALAR = [
    (f"{{add|sub|min|max|div|rem|mul.lo|mul.hi}}.{INT}", "0 0 0"),
    ("{add|sub}.sat.s32", "0 0 0"),
    ("{add|min|max}.{|relu}.{u16x2|s16x2}", "0 0 0"),
    (f"{{mad.lo|mad.hi|sad}}.{INT}", "0 0 0 0"),
    ("mul.wide.{u16|s16|u32|s32}", "w 0 0"),
    ("mad.wide.{u16|s16|u32|s32}", "w 0 0 w"),
    ("mul24.{lo|hi}.{u32|s32}", "0 0 0"),
    ("{mad|mad24}.hi.sat.s32", "0 0 0 0"),
    ("{abs|neg}.{s16|s32|s64}", "0 0"),
    ("{dp4a|dp2a.lo|dp2a.hi}.{u32|s32}.{u32|s32}", "0 0 0 0"),
    ("{popc|clz}.{b32|b64}", "u32 0"),
    (f"bfind.{{|shiftamt}}.{LONG}", "u32 0"),
    ("{brev|not|cnot}.{b16|b32|b64}", "0 0"),
    (f"bfe.{LONG}", "0 0 n n"),
    ("bfi.{b32|b64}", "0 0 0 n n"),
    ("{shl|shr}.{b16|b32|b64|s16|s32|s64}", "0 0 n"),
    ("szext.{clamp|wrap}.{u32|s32}", "0 0 n"),
    ("bmsk.{clamp|wrap}.b32", "0 n n"),
    ("shf.{l|r}.{clamp|wrap}.b32", "0 0 0 n"),
    ("prmt.b32.{|f4e|b4e|rc8|ecl|ecr|rc16}", "0 0 0 0"),
    (f"{{add|sub|mul|div}}.{ROUND}.{{|ftz}}.{{|sat}}.{REAL}", "0 0 0"),
    (f"fma.{ROUND}.{{|ftz}}.{{|sat}}.{{f32|f64}}", "0 0 0 0"),
    ("fma.rn.{|ftz}.{|sat|relu}.{f16|f16x2|bf16|bf16x2}", "0 0 0 0"),
    (f"{{rcp|sqrt}}.{ROUND}.{{f32|ftz.f32|f64}}", "0 0"),
    (f"{{abs|neg}}.{{|ftz}}.{REAL}", "0 0"),
    (f"{{min|max}}.{{|ftz}}.{{|NaN}}.{{|xorsign.abs}}.{REAL}", "0 0 0"),
    ("copysign.{f32|f64}", "0 0 0"),
    ("testp.{finite|infinite|number|notanumber|normal|subnormal}.{f32|f64}", "pred 0"),
    (f"setp.{{eq|ne|lt|ge|leu|neu|num|nan}}.{{|ftz}}.{FLOAT}", "pred 0 0"),
    (f"setp.{{le|gt|hi}}.{INT}", "pred 0 0"),
    ("set.{lt|geu}.{u32|f32|f16|f16x2|bf16x2}.{s32|f32|f16|f16x2|bf16x2}", "0 1 1"),
    ("slct.{|ftz}.u32.{s32|f32}", "0 0 0 1"),
    (f"cvt.{{|sat}}.{ANY_INT}.{ANY_INT}", "0 1"),
    (f"cvt.{WHOLE}.{ANY_INT}.{FLOAT}", "0 1"),
    (f"cvt.{WHOLE}.ftz.s32.f32", "0 1"),
    (f"cvt.{ROUND}.{FLOAT}.{ANY_INT}", "0 1"),
    (f"cvt.{{|rn|rz|rm|rp|rni|rzi|rmi|rpi}}.{{|ftz}}.{{|sat}}.{FLOAT}.{FLOAT}", "0 1"),
    ("cvt.{rn|rz|rna}.{|relu}.{|satfinite}.{f16|bf16|tf32}.f32", "0 1"),
    ("cvt.{rn|rz}.{|relu}.{|satfinite}.{f16x2|bf16x2|e4m3x2|e5m2x2}.f32", "0 1 1"),
    ("cvt.rn.{|satfinite}.{|relu}.{e4m3x2|e5m2x2|f16x2}.{f16x2|e4m3x2|e5m2x2}", "0 1"),
    ("cvt.pack.sat.{u16|s16}.s32", "1 1 1"),
    ("cvt.pack.sat.{u8|s8|u4|s4|u2|s2}.s32.b32", "1 1 1 1"),
]
APPROXIMATE = [
    (f"{{rcp|sqrt|rsqrt|sin|cos|lg2|ex2|tanh}}.approx.{{|ftz}}.{REAL}", "0 0"),
    ("div.{approx|full}.{|ftz}.f32", "0 0 0"),
]
SEQUENCES = [
    *(
        f"{first}.cc.u32 %t, %int_32_0, %int_32_1; {second}.u32 %d32, %int_32_2, 0;"
        for first, second in (("add", "addc"), ("sub", "subc"), ("add", "subc"), ("sub", "addc"))
    ),
    *(
        f"{{ .reg .f32 p; mul.f32 p, %f32_32_{a}, %f32_32_{b}; {use}; }}"
        for (a, b), use in (((0, 1), "add.f32 %d32, p, %f32_32_2"), ((0, 2), "sub.f32 %d32, %f32_32_1, p"))
    ),
    "{ .reg .f32 p, q; mul.f32 p, %f32_32_1, %f32_32_2; "
    "mul.f32 q, %f32_32_0, %f32_32_0; add.f32 %d32, p, q; }",
    "{ .reg .f32 p, q; mul.f32 p, %f32_32_1, %f32_32_1; add.f32 q, p, %f32_32_0; add.rn.f32 %d32, p, q; }",
    "{ .reg .f64 p; mul.f64 p, %f64_64_0, %f64_64_1; add.f64 %d64, p, %f64_64_2; }",
    "{ .reg .b16 p; mul.f16 p, %f16_16_0, %f16_16_1; add.f16 %d16, p, %f16_16_2; }",
]
KINDS = ["int", "count", "f16", "bf16", "f32", "f64"]


def register(kind, index):
    width = 32 if kind == "n" else 16 if kind[0] == "e" else max(int(re.search(r"\d+", kind)[0]), 16)
    width *= 2 if kind.endswith("16x2") else 1
    if index < 0:
        return f"%d{width}"
    source = "count" if kind == "n" else kind.removesuffix("x2")
    return f"%{source if source in KINDS else 'int'}_{width}_{index % 3}"


def scalar_cases(table):
    for pattern, signature in table:
        for mnemonic in spellings(pattern):
            types = re.findall(r"\.((?:[usbf]|bf|tf)\d+(?:x2)?|e\dm\dx2)(?=\.|$)", mnemonic)
            wide = types[0][0] + str(2 * int(re.search(r"\d+", types[0])[0]))
            kinds = [
                types[int(word)] if word.isdigit() else wide if word == "w" else word
                for word in signature.split()
            ]
            sources = ", ".join(register(kind, index) for index, kind in enumerate(kinds[1:]))
            if kinds[0] == "pred":
                yield f"{mnemonic} %p, {sources}; selp.b32 %d32, 1, 0, %p;"
            else:
                yield f"{mnemonic} {register(kinds[0], -1)}, {sources};"


def atomic_cases():
    for space, address in (("global", "%out"), ("shared", "%mine")):
        for suffix in spellings(
            "{add|min|max|inc|dec}.{u32|s32|s64|f32|f64|noftz.f16|noftz.f16x2|noftz.bf16x2}"
        ):
            old, value, result = (register(suffix.split(".")[-1], index) for index in (0, 1, -1))
            where = f"{space}.b{result[2:]}"
            yield (
                f"st.{where} [{address}], {old}; red.{space}.{suffix} [{address}], "
                f"{value}; ld.volatile.{where} {result}, [{address}];"
            )


def scalar_kernel(cases):
    setup = [".reg .b16 %d16; .reg .b32 %d32; .reg .b64 %d64;"]
    for row, (kind, index) in enumerate(itertools.product(KINDS, range(3))):
        for width in (16, 32, 64):
            name = f"%{kind}_{width}_{index}"
            setup.append(f".reg .b{width} {name}; ld.global.b{width} {name}, [%in+{row * THREADS * 8}];")
    return setup, [
        f"{case} st.global.b{re.findall(r'%d(..)', case)[-1]} [%out], %d{re.findall(r'%d(..)', case)[-1]};"
        for case in cases
    ]


def matrix_operands(name):
    """Eight words of 64 bits a thread. Each warpgroup has values of another character."""
    if name not in FORMATS:
        return random.integers(0, 2**64, (8, THREADS), np.uint64)
    exponent, fraction = FORMATS[name]
    size = (1 + exponent + fraction) // 8
    count, special, bias = 8 * 128 * 8 // size, special_floats(name), 2 ** (exponent - 1) - 1
    sign = np.uint64(1 << (exponent + fraction))

    def sprinkled(share, values, background):
        return np.where(random.random(count) < share, random.choice(values, count), background)

    tiny = floats(name, count, bias) & (sign | np.uint64((8 << fraction) - 1))
    groups = [floats(name, count, spread) for spread in (1, min(bias, 8), min(bias, 66))]
    groups += [sprinkled(share, special, floats(name, count, 2)) for share in (0.01, 0.2)]
    groups += [sprinkled(0.97, [np.uint64(0), sign, sign, sign, sign], floats(name, count, 2))]
    groups += [tiny, sprinkled(0.5, tiny, floats(name, count, 3))]
    return np.concatenate([group.astype(f"<u{size}").view(np.uint64).reshape(8, 128) for group in groups], 1)


MATRIX_KINDS = ["int", *FORMATS]


def fragment(kind, first, count):
    kind = {"tf32": "f32"}.get(kind, kind if kind in FORMATS else "int")
    stem, span = (f"%{kind}_w", 8) if kind == "f64" else (f"%{kind}_r", 16)
    return "{" + ", ".join(f"{stem}{(first + index) % span}" for index in range(count)) + "}"


def results(kind, count):
    return "{" + ", ".join(f"%{'w' if kind == 'f64' else 'r'}{index}" for index in range(count)) + "}"


def registers(elements, kind, threads=32):
    bits = 8 if kind[0] == "e" else int(re.search(r"\d+", kind)[0])
    return max(elements * min(bits, 32) // (32 * threads), 1)


def mma_cases():
    shapes = "m{8|16}n8k{4|8|16|32|64|128|256}"
    types = (
        "{f32.f16.f16|f16.f16.f16|f32.bf16.bf16|f32.tf32.tf32|f64.f64.f64|"
        "f32.e4m3.e5m2|f16.e4m3.e4m3|s32.s8.u8|s32.u4.s4|s32.b1.b1}"
    )
    for shape, written in itertools.product(spellings(shapes), spellings(types)):
        (m, n, k), (d, a, b) = map(int, re.findall(r"\d+", shape)), written.split(".")
        if (m, a) == (8, "f16"):
            continue
        options = {"b1": "{xor|and}.popc", "s8": "{|satfinite}", "f64": "{|rz}"}.get(a, "")
        for sparse, selector in (
            ("", ""),
            ("sp::ordered_metadata", ", %metadata, 0"),
            ("sp", ", %metadata, 1"),
        ):
            count = registers(m * n, d)
            factors = (
                fragment(a, 0, registers(m * k // (2 if sparse else 1), a)),
                fragment(b, 4, registers(k * n, b)),
            )
            metadata = selector.replace("%metadata", "%halves") if a == "tf32" else selector
            for mnemonic in spellings(f"mma.{sparse}.sync.aligned.{shape}.row.col.{written}.{d}.{options}"):
                yield (
                    f"{mnemonic} {results(d, count)}, {factors[0]}, "
                    f"{factors[1]}, {fragment(d, 8, count)}{metadata};"
                )


def wmma_cases():
    shapes = dict.fromkeys(("m16n16k16", "m32n8k16", "m8n32k16"), "f16 bf16 s8")
    for shape, inputs in {
        **shapes,
        "m16n16k8": "tf32",
        "m8n8k4": "f64",
        "m8n8k32": "s4",
        "m8n8k128": "b1",
    }.items():
        m, n, k = map(int, re.findall(r"\d+", shape))
        for a in inputs.split():
            counts = [8 if a == "f16" else registers(elements, a) for elements in (m * k, k * n)]
            for (operand, count), layout in itertools.product(zip("ab", counts, strict=True), ("row", "col")):
                yield (
                    f"wmma.load.{operand}.sync.aligned.{layout}.{shape}.{a} "
                    f"{results(a, count)}, [%pattern], {128 if a == 'b1' else 32};"
                )
            for d in {"f16": ["f16", "f32"], "f64": ["f64"], "bf16": ["f32"], "tf32": ["f32"]}.get(
                a, ["s32"]
            ):
                count = registers(m * n, d)
                for layout in ("row", "col") if a != "bf16" else ():
                    yield (
                        f"wmma.load.c.sync.aligned.{layout}.{shape}.{d} {results(d, count)}, [%pattern], 32;"
                    )
                for layouts in ("row.col", "col.row"):
                    for c in ("f16", "f32") if a == "f16" else (d,):
                        written = f"{d}.{c}" if a == "f16" else f"{d}.{a}.{a}.{d}"
                        yield (
                            f"wmma.mma{'.xor.popc' if a == 'b1' else ''}.sync.aligned."
                            f"{layouts}.{shape}.{written} "
                            f"{results(d, count)}, "
                            f"{fragment(a, 0, counts[0])}, {fragment(a, 8, counts[1])}, "
                            f"{fragment(c, 5, registers(m * n, c))};"
                        )


def wgmma_cases():
    """Shared memory holds each thread's registers of the input's kind."""
    types = (
        "k16.{f32|f16}.f16.f16 k16.f32.bf16.bf16 k8.f32.tf32.tf32 k32.{f32|"
        "f16}.e4m3.e5m2 k32.{|satfinite}.s32.s8.u8 k256.s32.b1.b1.and.popc"
    )
    for written in (spelling for pattern in types.split() for spelling in spellings(pattern)):
        d, a = [word for word in written.split(".")[1:] if word != "satfinite"][:2]
        count = registers(64 * 16, d, 128)
        fill = " ".join(
            f"st.shared.v4.b32 [%row+{2048 * part}], {fragment(a, 4 * part, 4)};" for part in range(4)
        )
        loads = " ".join(f"mov.b32 %r{index}, {fragment(d, index + 3, 1)[1:-1]};" for index in range(count))
        variants = [(0, 0, "", "1, 1", 0), (1, 0, fragment(a, 1, 4), "-1, 1", 0), (2, 0, "", "1, -1", 0)]
        if written == "k16.f32.f16.f16":
            variants += [(swizzle, 0, "", "-1, -1", 1) for swizzle in range(4)] + [
                (3, 0, "", "1, 1", 0),
                (1, 3, "", "1, 1", 0),
            ]
        for swizzle, base, in_registers, scales, transposed in variants:
            descriptor = (
                swizzle << 62
                | base << 49
                | (512 if swizzle != 1 else 0) << 28
                | 256 * (4 if swizzle else 1) << 12
            )
            tail = (
                ""
                if d == "s32"
                else f", {scales}"
                + (f", {transposed}" * (1 if in_registers else 2) if "k16" in written else "")
            )
            yield (
                f"bar.sync 0; {fill} fence.proxy.async; bar.sync 0; "
                f"{loads} or.b64 %w0, %tile, {descriptor:#x}; "
                "add.s64 %w1, %w0, 128; wgmma.fence.sync.aligned; "
                f"wgmma.mma_async.sync.aligned.m64n16{written} {results(d, count)}, "
                f"{in_registers or '%w0'}, %w1, 1{tail}; "
                "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
            )


def matrix_kernel(cases):
    setup = [
        ".reg .b32 %r<8>, %row, %metadata, %halves; .reg .b64 %w<8>, %pattern, %tile;",
        "ld.param.u64 %pattern, [x]; mov.u32 %row, scratch; shr.u32 %t, %row, 4; cvt.u64.u32 %tile, %t;",
        "mov.u32 %t, %tid.x; mad.lo.u32 %row, %t, 16, %row;",
    ]
    for row, (kind, index) in enumerate(itertools.product(MATRIX_KINDS, range(8))):
        word, halves = f"%{kind}_w{index}", f"%{kind}_r{2 * index}, %{kind}_r{2 * index + 1}"
        setup.append(
            f".reg .b64 {word}; .reg .b32 {halves}; ld.global.b64 {word}, "
            f"[%in+{row * THREADS * 8}]; mov.b64 {{{halves}}}, {word};"
        )
    # Each four bits of metadata name two ascending places.
    setup.append("and.b32 %t, %int_r9, 0x55555555; or.b32 %metadata, %t, 0x88888888;")
    setup.append("and.b32 %t, %int_r9, 0x11111111; mad.lo.u32 %halves, %t, 10, 0x44444444;")
    rows = []
    for case in cases:
        written = re.search(r"\{(%[rw]0[^}]*)\}", case)[1].split(", ")
        for name in written:
            rows.append(
                f"{case if name == written[0] else ''} "
                f"st.global.b{32 if name[1] == 'r' else 64} [%out], {name};"
            )
    return setup, rows


def module(setup, rows):
    start = f"""{HEADER}.shared .align 1024 .b8 scratch[8192];
.visible .entry sweep(.param .u64 x, .param .u64 d, .param .u64 sums) {{
.reg .pred %p; .reg .b32 %t, %thread, %mine; .reg .b64 %in, %out, %sum, %value, %weight;
mov.u32 %t, %tid.x; mov.u32 %mine, scratch; mad.lo.u32 %mine, %t, 8, %mine;
mov.u32 %thread, %ctaid.x; mad.lo.u32 %thread, %thread, 128, %t;
ld.param.u64 %in, [x]; mad.wide.u32 %in, %thread, 8, %in;
ld.param.u64 %out, [d]; mad.wide.u32 %out, %thread, 8, %out;"""
    end = f"""ld.param.u64 %out, [d]; mad.wide.u32 %out, %thread, 8, %out; ld.param.u64 %sum, [sums];
mad.wide.u32 %weight, %thread, 0x9e3779ba, 1; mov.u32 %t, 0;
SUM: ld.global.u64 %value, [%out]; mul.lo.u64 %value, %value, %weight; shr.u64 %in, %value, 29;
xor.b64 %value, %value, %in; red.global.add.u64 [%sum], %value;
add.u64 %out, %out, {THREADS * 8}; add.u64 %sum, %sum, 8; add.u32 %t, %t, 1;
setp.lt.u32 %p, %t, {len(rows)}; @%p bra SUM;
}}"""
    return "\n".join(
        [start, *setup, *(f"{row.strip()} add.u64 %out, %out, {THREADS * 8};" for row in rows), end, ""]
    )


def accepted(cases, kernel, folder):
    """The cases that `ptxas` takes."""
    while True:
        setup, _ = kernel([])
        text = module(setup, cases)
        (folder / "kernel.ptx").write_text(text)
        command = ["ptxas", "-arch=sm_90a", "-O0", "-o", "/dev/null", folder / "kernel.ptx"]
        errors = subprocess.run(command, capture_output=True, text=True, check=False).stderr
        first = text[: text.index(setup[-1])].count("\n") + 2
        refused = {int(line) - first for line in re.findall(r"line (\d+); (?:error|fatal)", errors)}
        if not refused:
            return cases
        assert min(refused) >= 0, errors
        cases = [case for index, case in enumerate(cases) if index not in refused]


def write_launch(folder, cases, kernel, inputs):
    folder.mkdir(parents=True, exist_ok=True)
    setup, rows = kernel(accepted(list(dict.fromkeys(cases)), kernel, folder))
    (folder / "kernel.ptx").write_text(module(setup, rows))
    buffers = {
        "x": f"../{inputs}",
        "d": {"dtype": "uint64", "shape": [len(rows), THREADS]},
        "sums": {"dtype": "uint64", "shape": [len(rows)]},
    }
    launch = {"ptx": "kernel.ptx", "grid": [THREADS // 128], "block": [128], "buffers": buffers}
    (folder / "launch.json").write_text(
        json.dumps({**launch, "args": [{"buffer": name} for name in buffers]}) + "\n"
    )


def main(root):
    root.mkdir(parents=True, exist_ok=True)
    np.save(root / "scalars.npy", np.concatenate([scalar_operands(kind) for kind in KINDS]))
    np.save(root / "matrices.npy", np.concatenate([matrix_operands(kind) for kind in MATRIX_KINDS]))
    write_launch(
        root / "scalar", [*scalar_cases(SCALAR), *atomic_cases(), *SEQUENCES], scalar_kernel, "scalars.npy"
    )
    write_launch(root / "approximate", scalar_cases(APPROXIMATE), scalar_kernel, "scalars.npy")
    for name, cases in (("mma", mma_cases), ("wmma", wmma_cases), ("wgmma", wgmma_cases)):
        write_launch(root / name, cases(), matrix_kernel, "matrices.npy")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

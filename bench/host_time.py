"""Times how long a call keeps Python waiting, on a product so small that the GPU keeps up."""

import statistics
import timeit

import torch

import warploom

# Fewer launches than the driver's queue holds, so that none waits for the GPU.
CALLS = 200
ROUNDS = 41

# The peer's call, then ours.
PAIRS = (
    ("torch.mm(x, b)", "warploom.matmul(x, b)"),
    ("torch.mm(x, b, out=out)", "warploom.matmul(x, b, out=out)"),
    ("torch.nn.functional.linear(batch, w)", "warploom.linear(batch, w)"),
    ("torch.nn.functional.linear(batch, w, bias)", "warploom.linear(batch, w, bias)"),
)


def report_host_time(dtype: torch.dtype) -> None:
    x, w, out = (torch.randn(rows, 256, dtype=dtype, device="cuda") for rows in (16, 256, 16))
    names = {"torch": torch, "warploom": warploom, "x": x, "w": w, "out": out}
    names |= {"b": w.T, "batch": x.view(2, 8, 256), "bias": w[0]}

    def microseconds(timer: timeit.Timer) -> float:
        torch.cuda.synchronize()
        return timer.timeit(CALLS) / CALLS * 1e6

    print(f"\nHost time of a call, 16 x 256 x 256\n{'':<34}{'us':>7}{'torch':>8}{'ratio':>7}")
    for pair in PAIRS:
        timers = [timeit.Timer(call, globals=names) for call in pair]
        rounds = [[microseconds(timer) for timer in timers] for _ in range(ROUNDS)]
        peer, ours = map(statistics.median, zip(*rounds, strict=True))
        print(f"{pair[1]:<34}{ours:7.2f}{peer:8.2f}{ours / peer:7.2f}")

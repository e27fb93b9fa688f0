"""Times contenders on the GPU, as CUDA graphs replayed in turn."""

import itertools
import math
import statistics
import time
from collections.abc import Sequence

import torch

import warploom
from bench.contenders import Contender, Launch, contenders_for
from bench.operands import Operands, operand_sets, with_epilogue, wrong_elements
from bench.report import Measurement
from bench.shapes import Case

# Long enough to dwarf the start of a graph, and short enough that all contenders meet the same clocks.
REPLAY_SECONDS = 0.005
LEAST_LAUNCHES = 8
LEAST_ROUNDS = 6


def capture(launches: Sequence[Launch], rotations: int) -> torch.cuda.CUDAGraph:
    # Not torch.cuda.graph(), which collects garbage and empties the allocator's cache every time.
    graph = torch.cuda.CUDAGraph()
    graph.capture_begin()
    for launch in list(launches) * rotations:
        launch()
    graph.capture_end()
    return graph


def replay(graphs: Sequence[torch.cuda.CUDAGraph]) -> list[float]:
    """The seconds that each took, run back to back."""
    events = [torch.cuda.Event(enable_timing=True) for _ in range(len(graphs) + 1)]
    events[0].record()
    for graph, end in zip(graphs, events[1:], strict=True):
        graph.replay()
        end.record()
    events[-1].synchronize()
    return [start.elapsed_time(end) / 1e3 for start, end in itertools.pairwise(events)]


def balanced_orders(count: int) -> list[list[int]]:
    """Orders in which each index takes each place, and follows each other one, equally often."""
    zigzag = [(step + 1) // 2 * (1 if step % 2 else -1) for step in range(count)]
    forwards = [[(index + shift) % count for index in zigzag] for shift in range(count)]
    return forwards + [order[::-1] for order in forwards]


def median_replays(graphs: Sequence[torch.cuda.CUDAGraph], seconds: float) -> list[float]:
    """Each graph's median time, over about `seconds` of unbroken load.

    A card at its power limit slows as it works, and a graph inherits the clocks that the one before it
    left. So the rounds vary the order of the graphs, after a third as many to let the clocks settle.
    """
    orders = balanced_orders(len(graphs))
    rounds = max(LEAST_ROUNDS, seconds / sum(replay(graphs)))
    counted = [index for order in orders * math.ceil(rounds / len(orders)) for index in order]
    settling = counted[: len(counted) // 3]
    times = replay([graphs[index] for index in settling + counted])[len(settling) :]
    return [
        statistics.median(taken for index, taken in zip(counted, times, strict=True) if index == wanted)
        for wanted in range(len(graphs))
    ]


def count_wrong(contender: Contender, graph: torch.cuda.CUDAGraph, sets: Sequence[Operands]) -> int:
    """Checks all that the timed graph itself writes."""
    for operands in sets:
        operands.out.fill_(math.nan)
    graph.replay()
    return int(sum(wrong_elements(each, rounds_partial_sums=contender.rounds_partial_sums) for each in sets))


def set_up(contender: Contender, launch: Launch) -> float:
    """The seconds of a first call, which compiles or tunes. cuBLAS cannot make its own during a capture."""
    torch.cuda.synchronize()
    start = time.perf_counter()
    if contender.is_tuned:
        warploom.tune(launch)
    else:
        launch()
    return time.perf_counter() - start


def measure(case: Case, seconds: float, *, tuned: bool) -> list[Measurement]:
    """Every contender on the same operands, with the same number of launches. Needs a side stream current."""
    warploom.clear_cache()  # A shape may come twice, and has to start untuned.
    contenders = contenders_for(case, tuned=tuned)
    plain = operand_sets(case, torch.device("cuda"))
    finished = [with_epilogue(operands, case.epilogue) for operands in plain] if case.epilogue else plain
    sets = [finished if contender.applies_epilogue else plain for contender in contenders]
    # A graph does not keep alive what its launches hold, such as padded copies.
    prepared = [[each.prepare(case, one) for one in own] for each, own in zip(contenders, sets, strict=True)]

    graphs, first_calls, rotations = [], [], 0
    for contender, launches in zip(contenders, prepared, strict=True):
        first_calls.append(set_up(contender, launches[0]))
        if not rotations:
            rotation_seconds = min(replay([capture(launches, 1)] * 2))
            rotations = math.ceil(max(REPLAY_SECONDS / rotation_seconds, LEAST_LAUNCHES / len(plain)))
        graphs.append(capture(launches, rotations))
    medians = median_replays(graphs, seconds)
    return [
        Measurement(
            case,
            contender.name,
            seconds=medians[index] / (rotations * len(plain)),
            speedup=medians[0] / medians[index],
            wrong_elements=count_wrong(contender, graphs[index], sets[index]),
            first_call_seconds=first_calls[index],
        )
        for index, contender in enumerate(contenders)
    ]

"""Times contenders on the GPU, as CUDA graphs replayed in turn."""

import itertools
import math
import statistics
from collections.abc import Sequence

import torch

from bench.contenders import Contender, Launch, contenders_for
from bench.operands import Operands, operand_sets, wrong_elements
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


def median_replays(graphs: Sequence[torch.cuda.CUDAGraph], seconds: float) -> list[float]:
    """Each graph's median time, over about `seconds` of unbroken load.

    A card at its power limit slows as it works, and a graph inherits the clocks that the one before it
    left. So the rounds go through every order of the graphs, after a third as many to let the clocks settle.
    """
    orders = list(itertools.permutations(range(len(graphs))))
    rounds = max(LEAST_ROUNDS, seconds / sum(replay(graphs)))
    counted = [index for order in orders * math.ceil(rounds / len(orders)) for index in order]
    settling = counted[: len(counted) // 3]
    times = replay([graphs[index] for index in settling + counted])[len(settling) :]
    return [
        statistics.median(time for index, time in zip(counted, times, strict=True) if index == wanted)
        for wanted in range(len(graphs))
    ]


def count_wrong(contender: Contender, graph: torch.cuda.CUDAGraph, sets: Sequence[Operands]) -> int:
    """Checks all that the timed graph itself writes."""
    for operands in sets:
        operands.out.fill_(math.nan)
    graph.replay()
    return int(sum(wrong_elements(each, rounds_partial_sums=contender.rounds_partial_sums) for each in sets))


def measure(case: Case, seconds: float) -> list[Measurement]:
    """Every contender on the same operands, with the same number of launches. Needs a side stream current."""
    contenders = contenders_for(case)
    sets = operand_sets(case, torch.device("cuda"))
    prepared = [[contender.prepare(case, operands) for operands in sets] for contender in contenders]
    for launches in prepared:
        launches[0]()  # cuBLAS cannot set itself up during a capture.

    rotation_seconds = min(replay([capture(prepared[0], 1)] * 2))
    rotations = math.ceil(max(REPLAY_SECONDS / rotation_seconds, LEAST_LAUNCHES / len(sets)))
    graphs = [capture(launches, rotations) for launches in prepared]
    times = median_replays(graphs, seconds)
    return [
        Measurement(
            case,
            contender.name,
            seconds=time / (rotations * len(sets)),
            speedup=times[0] / time,
            wrong_elements=count_wrong(contender, graph, sets),
        )
        for contender, graph, time in zip(contenders, graphs, times, strict=True)
    ]

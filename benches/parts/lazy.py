"""Five elementwise ops on a million values: as one lazy expression, one by one, and in NumPy."""

from collections.abc import Callable, Iterator

import numpy as np
from harness import contest, networks, timing
from harness.godot import Worker
from harness.report import Result


def against(rival: str, target: float) -> Callable[[Worker], Result]:
    def measure(worker: Worker) -> Result:
        random = np.random.default_rng(0)
        a, b = random.normal(size=(2, 1, 1_000_000)).astype(np.float32)
        job = networks.Job([], {}, a, b)
        contestants = {
            "lazy": worker.contestant("chain_lazy", job),
            "one by one": worker.contestant("chain", job),
            "numpy": timing.PythonContestant(lambda: np.maximum(a * b + 1, 0) * 0.5 - a),
        }
        contest.check_agreement(contestants)
        times = timing.race(contestants)
        return Result(timing.ratios(times[rival], times["lazy"]), target, timing.medians(times))

    return measure


def cases() -> Iterator[tuple[str, Callable[[Worker], Result]]]:
    yield "eager", against("one by one", 2.5)
    yield "numpy", against("numpy", 1)

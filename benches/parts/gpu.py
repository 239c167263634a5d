"""Noggin's GPU device beside PyTorch on the same card, and what one step asks of any GPU."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from harness import contest, networks, timing
from harness.godot import GodotContestant, Worker
from harness.report import Result, Unavailable
from parts import image

Measure = Callable[[Worker], Result]

IMAGE = networks.Network([*image.DQN.layers[:-1], ("Dense", 512, 8)], image.DQN.inputs, outputs=8)
# The network, the batch, and the targets for a training step and for predicting.
CELLS = {
    "M 4096": (networks.standard("M"), 4096, 1.5, 1),
    "L 256": (networks.standard("L"), 256, 1.5, 1),
    "L 4096": (networks.standard("L"), 4096, 0.6, 0.6),
    "XL 4096": (networks.standard("XL"), 4096, 0.6, 0.6),
    "Image 256": (IMAGE, 256, 0.5, 0.5),
}


def counts(worker: Worker, contestant: GodotContestant) -> tuple[int, int]:
    """Of one call, after one that has made the optimizer's state."""
    contestant.seconds(1)
    before = worker.request("gpu")
    contestant.seconds(1)
    after = worker.request("gpu")
    return after["dispatches"] - before["dispatches"], after["submissions"] - before["submissions"]


def case(workload: str, network: networks.Network, batch: int, target: float) -> Measure:
    def measure(worker: Worker) -> Result:
        gpu, torch = worker.request("gpu"), contest.peer("torch")
        if not gpu:
            raise Unavailable("there is no GPU")
        job = replace(networks.job(network, batch), device="gpu")
        noggin = worker.contestant(workload, job)
        if gpu["kind"] == "software" or torch.accelerator() is None:
            dispatches, submissions = counts(worker, noggin)
            # A training workload ends with a wait of its own.
            submissions -= workload == "train"
            figures = f"{dispatches} dispatches in {submissions} submissions on {gpu['name']}"
            raise Unavailable(f"needs a real GPU that PyTorch can use; {figures}")
        contestants = {"noggin": noggin, "torch": getattr(torch, workload)(job)}
        contest.check_agreement(contestants, contest.TOLERANCES[workload])
        times = timing.race(contestants)
        return Result(timing.ratios(times["torch"], times["noggin"]), target, timing.medians(times))

    return measure


def cases() -> Iterator[tuple[str, Measure]]:
    for name, (network, batch, *targets) in CELLS.items():
        for workload, target in zip(["train", "predict"], targets, strict=True):
            yield f"{workload} {name}", case(workload, network, batch, target)

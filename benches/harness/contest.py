"""Noggin against the fastest of some peers, once their outputs agree."""

import importlib

import numpy as np

from harness import networks, timing
from harness.report import Result

PEERS = {"predict": ["numpy", "onnxruntime", "torch", "jax"], "train": ["torch", "jax"]}
# Adam's first steps follow the gradient's sign, which magnifies rounding where that is near zero.
TOLERANCES = {"predict": 1e-4, "train": 2e-3}


def peer(name):
    """Imported on demand, so that a filtered run loads only the peers that it needs."""
    return importlib.import_module(f"peers.{name}_peer")


def check_agreement(contestants, tolerance=TOLERANCES["predict"]):
    """Lets each make three calls, and compares its output with the first contestant's."""
    outputs = {}
    for name, contestant in contestants.items():
        contestant.seconds(3)
        outputs[name] = np.ravel(np.asarray(contestant.output()))
    (first, expected), *others = outputs.items()
    for name, output in others:
        message = f"{name} disagrees with {first}"
        np.testing.assert_allclose(output, expected, tolerance, tolerance, False, message)


def against_peers(worker, workload, network, batch, target, peers=None):
    """The ratio is how many times faster Noggin is than the fastest peer."""
    job = networks.job(network, batch)
    rivals = {name: getattr(peer(name), workload)(job) for name in peers or PEERS[workload]}
    contestants = {"noggin": worker.contestant(workload, job)} | rivals
    check_agreement(contestants, TOLERANCES[workload])
    times = timing.race(contestants)
    medians = timing.medians(times)
    fastest = min(rivals, key=medians.get)
    return Result(timing.ratios(times[fastest], times["noggin"]), target, medians)


def case(workload, network, batch, target, peers=None):
    return lambda worker: against_peers(worker, workload, network, batch, target, peers)

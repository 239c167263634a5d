"""The share of the core's peak rate of fused multiply-adds that a large batch reaches."""

import os
import subprocess

from harness import contest, cores, networks, timing
from harness.godot import PROJECT
from harness.report import Result

BATCH = 1024


def peak_example(verb):
    command = [os.environ.get("CARGO", "cargo"), verb, "--quiet", "--release"]
    command += ["--package", "noggin-core", "--example", "peak_flops"]
    return subprocess.check_output(command, cwd=PROJECT.parent)


def measure(worker):
    with cores.widened(len(cores.AVAILABLE)):
        peak_example("build")
    job = networks.job(networks.standard("L"), BATCH)
    ours = worker.contestant("predict", job)
    contest.check_agreement({"numpy": contest.peer("numpy").predict(job), "noggin": ours})

    flops = 2 * BATCH * sum(array.size for array in job.weights.values() if array.ndim == 2)
    microseconds = timing.window(ours)
    windows = {
        "noggin": lambda: flops / microseconds() / 1e3,
        "peak": lambda: float(peak_example("run")),
    }
    rates = timing.alternate(windows, rounds=7)
    return Result(timing.ratios(*rates.values()), 0.85, timing.medians(rates), unit="GFLOP/s")


def cases():
    yield f"L {BATCH}", measure

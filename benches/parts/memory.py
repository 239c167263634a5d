"""The peak memory of a training loop, less its activations, as a multiple of the weights."""

import re
from dataclasses import replace
from pathlib import Path
from statistics import median

from harness import networks
from harness.godot import Worker
from harness.report import Result, require_linux

BATCH, STEPS, RUNS, MEGABYTE = 64, 30, 3, 1e6


def status_bytes(process, field):
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", (process / "status").read_text())[1])


def peak_growth(job):
    """From before the model is made, in a new Godot that has only trained a tiny one."""
    with Worker() as worker:
        worker.contestant("train", networks.job(networks.standard("S"), BATCH)).seconds(STEPS)
        process = Path(f"/proc/{worker.process.pid}")
        (process / "clear_refs").write_text("5")  # Resets the high-water mark.
        before = status_bytes(process, "VmRSS")
        # Weights from a file would be in memory twice while they load.
        worker.contestant("train", replace(job, weights={})).seconds(STEPS)
        return status_bytes(process, "VmHWM") - before


def measure(_shared_worker):
    require_linux()
    job = networks.job(networks.standard("L"), BATCH)
    weights = sum(array.nbytes for array in job.weights.values())
    # The input; then two values per unit: before and after ReLU, or the output and its target.
    inputs, *units = networks.STANDARD["L"]
    activations = 4 * BATCH * (inputs + 2 * sum(units))

    peaks = [peak_growth(job) for _ in range(RUNS)]
    sizes = {"peak": median(peaks), "weights": weights, "activations": activations}
    figures = {name: size / MEGABYTE for name, size in sizes.items()}
    ratios = [(peak - activations) / weights for peak in peaks]
    return Result(ratios, 5, figures, unit="MB", at_most=True)


def cases():
    yield f"L {BATCH}", measure

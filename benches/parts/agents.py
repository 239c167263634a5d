"""How many times faster one `predict_batch` serves a crowd than typed GDScript does."""

from dataclasses import replace

from harness import contest, networks, timing
from harness.report import Result

AGENTS = 10_000
# GDScript takes seconds for the whole crowd, one agent after another, so a sample is scaled up.
SAMPLE = 100


def measure(worker):
    crowd = networks.job(networks.standard("S"), AGENTS)
    sample = replace(crowd, inputs=crowd.inputs[:SAMPLE])
    ours, plain = worker.contestant("predict", crowd), worker.contestant("plain_gdscript", sample)
    numpy = contest.peer("numpy")
    contest.check_agreement({"numpy": numpy.predict(crowd), "noggin": ours})
    contest.check_agreement({"numpy": numpy.predict(sample), "gdscript": plain})

    times = timing.race({"noggin": ours, "gdscript": plain})
    times["gdscript"] = [time * AGENTS / SAMPLE for time in times["gdscript"]]
    return Result(timing.ratios(times["gdscript"], times["noggin"]), 1000, timing.medians(times))


def cases():
    yield f"S {AGENTS}", measure

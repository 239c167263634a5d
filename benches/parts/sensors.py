"""How many times faster RaySensor2D is than the same rays as RayCast2D nodes."""

from harness import script, timing
from harness.report import Result


def measure(_worker):
    times = script.run("teaching/rays.gd", rounds=timing.ROUNDS)
    return Result(timing.ratios(times["nodes"], times["noggin"]), 2, timing.medians(times))


def cases():
    yield "64 agents 16 rays", measure

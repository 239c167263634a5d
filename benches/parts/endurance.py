"""The megabytes by which memory rises over a long run, after its first quarter."""

from harness import script
from harness.report import Result, require_linux


def rise(job):
    def measure(_worker):
        require_linux()
        samples = script.run("growth/endurance.gd", job=job)
        quarter = len(samples) // 4
        early, late = max(samples[:quarter]), max(samples[-quarter:])
        figures = {"first quarter": early, "last quarter": late}
        return Result([late - early] * 2, 2, figures, unit="MB", at_most=True)

    return measure


def cases():
    yield "forward", rise("forward")
    yield "training", rise("training")

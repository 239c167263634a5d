"""How much faster a large batch runs on two threads than on one."""

from harness import contest, cores, networks, timing
from harness.godot import Worker
from harness.report import Result, Unavailable


def measure(_pinned_worker):
    if len(cores.AVAILABLE) < 2:
        raise Unavailable("needs two cores")
    job = networks.job(networks.standard("L"), 1024)
    with Worker(core_count=2) as worker:
        one, two = (worker.contestant("predict", job, threads) for threads in (1, 2))
        contestants = {"one thread": one, "two threads": two}
        contest.check_agreement({"numpy": contest.peer("numpy").predict(job)} | contestants)
        times = timing.race(contestants)
    return Result(timing.ratios(*times.values()), 1.7, timing.medians(times))


def cases():
    yield "L 1024", measure

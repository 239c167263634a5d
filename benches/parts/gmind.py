"""How many steps of G-Mind's per-sample training loop fit in one forward pass of typed GDScript."""

from harness import contest, networks, timing
from harness.report import Result


def measure(worker):
    job = networks.job(networks.standard("S"), 1)
    ours, plain = worker.contestant("per_sample", job), worker.contestant("plain_gdscript", job)
    contest.check_agreement({"torch": contest.peer("torch").per_sample(job), "noggin": ours})
    contest.check_agreement({"numpy": contest.peer("numpy").predict(job), "gdscript": plain})

    times = timing.race({"noggin": ours, "gdscript": plain})
    return Result(timing.ratios(times["gdscript"], times["noggin"]), 5, timing.medians(times))


def cases():
    yield "S 1", measure

"""How much longer a network takes with tanh than with ReLU."""

from harness import contest, networks, timing
from harness.report import Result


def measure(worker):
    contestants = {}
    for activation in ("Tanh", "Relu"):
        job = networks.job(networks.standard("S", activation), 64)
        contestants[activation] = ours = worker.contestant("predict", job)
        reference = contest.peer("onnxruntime").predict(job)
        contest.check_agreement({"onnxruntime": reference, "noggin": ours})
    times = timing.race(contestants)
    ratios = timing.ratios(times["Tanh"], times["Relu"])
    return Result(ratios, 1.4, timing.medians(times), at_most=True)


def cases():
    yield "S 64", measure

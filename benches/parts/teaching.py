"""In how many of five seeds cloning and evolution reach their goals. The figure is that count."""

from harness import script
from harness.report import Result

SEEDS = [1, 2, 3, 4, 5]


def case(experiment, method, is_met, unit):
    def measure(_worker):
        scores = script.run("teaching/learn.gd", experiment=experiment, method=method, seeds=SEEDS)
        figures = {f"seed {seed}": score for seed, score in zip(SEEDS, scores)}
        return Result([sum(map(is_met, scores))] * 2, 4, figures, unit)

    return measure


def cases():
    yield "cloning CartPole", case("clone", 0, lambda score: score >= 450, "return")
    yield "cloning then PPO", case("clone_then_ppo", 0, lambda score: score >= 400, "least return")
    for method, name in enumerate(["genetic", "strategy"]):
        for task, experiment in [("CartPole", "evolve"), ("XOR", "xor")]:
            yield f"{name} {task}", case(experiment, method, lambda n: n <= 100, "generations")

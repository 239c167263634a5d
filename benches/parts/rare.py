"""Rare rewards: a maze with and without a bonus, and a squad with and without a LearningGroup."""

from collections.abc import Callable, Iterator
from functools import cache, partial

from harness import script
from harness.report import Result

SEEDS = [1, 2, 3, 4, 5]
MAZE_STEPS = 200_000
SQUAD_STEPS = 40_000


def maze(settings: dict[str, float], _worker: object) -> Result:
    options = {"task": "maze", "seeds": SEEDS, "steps": MAZE_STEPS, "settings": settings}
    shares = script.run("teaching/rare.gd", **options)
    count = sum(share >= 0.9 for share in shares)
    figures = {f"seed {seed}": share for seed, share in zip(SEEDS, shares, strict=True)}
    return Result([count, count], 4, figures, unit="won")


@cache
def squad_steps(pay: str) -> list[float]:
    options = {"task": "squad", "seeds": SEEDS, "steps": SQUAD_STEPS, "pay": pay}
    return list(script.run("teaching/rare.gd", **options))


def squad(by_hand: str, _worker: object) -> Result:
    """In how many seeds the group has learned sooner. Twice SQUAD_STEPS stands for never."""
    pairs = list(zip(squad_steps("GROUP"), squad_steps(by_hand), strict=True))
    count = sum(group < other for group, other in pairs)
    figures = {
        f"{name} {seed}": steps
        for seed, pair in zip(SEEDS, pairs, strict=True)
        for name, steps in zip(("group", "by hand"), pair, strict=True)
    }
    return Result([count, count], 4, figures, unit="steps")


def cases() -> Iterator[tuple[str, Callable[[object], Result]]]:
    yield "maze curiosity", partial(maze, {"curiosity": 0.1})
    yield "maze imitation", partial(maze, {"imitation": 0.1})
    yield "maze defaults", partial(maze, {})
    yield "squad beside paying survivors", partial(squad, "SURVIVORS")
    yield "squad beside paying all", partial(squad, "EVERYONE")

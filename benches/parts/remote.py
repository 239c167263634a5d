"""How many times sooner PolicyTrainer learns CartPole than Stable-Baselines3 does, through
godot-rl and RemoteTrainer, in the same scene and on the same core."""

import json
import os
import runpy
import sys
import tempfile
from pathlib import Path
from statistics import median

from harness.report import Result, Unavailable

INTEROP = Path(__file__).resolve().parents[2] / "tests/interop"
# The mean return of the last 100 episodes at which Gymnasium's CartPole-v0 counts as solved.
GOAL = 195
SEEDS = (1, 2, 3)


def measure(_worker):
    if sys.platform != "linux":
        raise Unavailable("builds the game as a Linux program")
    games = runpy.run_path(INTEROP / "games.py")
    theirs = [os.environ["NOGGIN_INTEROP_PYTHON"], INTEROP / "sb3_cart_pole.py"]
    times = {"noggin": [], "sb3": []}
    with tempfile.TemporaryDirectory() as folder:
        game = games["build"](folder)
        for seed in SEEDS:
            times["noggin"].append(games["result_of"](game, "learn", GOAL, seed)["seconds"])
            output = games["run"](*theirs, game, str(GOAL), str(seed))
            times["sb3"].append(json.loads(output.rpartition("result ")[2])["seconds"])
    ratios = [sb3 / ours for ours, sb3 in zip(*times.values())]
    return Result(ratios, 25, {who: median(seconds) for who, seconds in times.items()}, unit="s")


def cases():
    yield "CartPole", measure

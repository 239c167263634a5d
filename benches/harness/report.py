"""Results, and how they are shown."""

import platform
import re
import sys
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from statistics import quantiles

from harness import cores


class Unavailable(Exception):
    """This machine cannot measure the case."""


def require_linux():
    if sys.platform != "linux":
        raise Unavailable("reads Linux's /proc")


@dataclass
class Result:
    """One ratio per round, the target for their median, and the figures behind them."""

    ratios: list[float]
    target: float
    figures: dict[str, float]
    unit: str = "us"
    at_most: bool = False

    @property
    def quartiles(self):
        return quantiles(self.ratios, method="inclusive")

    @property
    def met(self):
        median = self.quartiles[1]
        return median <= self.target if self.at_most else median >= self.target


def machine():
    cpu_info = Path("/proc/cpuinfo")
    model = cpu_info.exists() and re.search(r"model name\s*: (.*)", cpu_info.read_text())
    peers = {name: version(name) for name in ("numpy", "onnxruntime", "torch", "jax")}
    return {"cpu": model[1] if model else platform.processor(), "pinned": cores.CAN_PIN} | peers


def heading(machine):
    setting = ", ".join(f"{key} {value}" for key, value in machine.items())
    return f"{setting}\n\n{'case':<38}{'ratio':>8}  {'middle half':<18}{'target':<16}figures"


def row(name, result):
    if isinstance(result, Unavailable):
        return f"{name:<38} not measured: {result}"
    low, median, high = result.quartiles
    spread = f"{low:.2f} to {high:.2f}"
    bound = "<=" if result.at_most else ">="
    target = f"{bound} {result.target:<6g}{'met' if result.met else 'MISSED'}"
    figures = ", ".join(f"{who} {value:.2f}" for who, value in result.figures.items())
    return f"{name:<38}{median:>8.2f}  {spread:<18}{target:<16}{figures} {result.unit}"


def summary(results):
    measured = [result for result in results.values() if isinstance(result, Result)]
    return f"\n{sum(result.met for result in measured)} of {len(measured)} targets met"


def records(results):
    return [{"case": name} | _record(result) for name, result in results.items()]


def _record(result):
    if isinstance(result, Unavailable):
        return {"not_measured": str(result)}
    low, median, high = result.quartiles
    return {"ratio": median, "spread": [low, high], "met": result.met} | vars(result)

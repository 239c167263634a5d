"""Taking turns in short windows, so that a change in the machine's speed hits all alike."""

from statistics import median
from time import perf_counter

ROUNDS = 15
WINDOW_SECONDS = 0.025


class PythonContestant:
    """A contestant has `seconds(calls)`, which makes that many calls, and `output()`."""

    def __init__(self, call, output=None):
        self.call = call
        self.output = output or call

    def seconds(self, calls):
        call = self.call
        start = perf_counter()
        for _ in range(calls):
            call()
        return perf_counter() - start


def window(contestant):
    """Returns a function that runs one window and gives the microseconds per call."""
    calls = 1
    contestant.seconds(calls)
    while (seconds := contestant.seconds(calls)) < WINDOW_SECONDS / 4:
        calls *= 4
    calls = max(1, round(calls * WINDOW_SECONDS / seconds))

    def run():
        contestant.seconds(1)  # The previous contestant has emptied the caches.
        return contestant.seconds(calls) / calls * 1e6

    return run


def alternate(windows, rounds=ROUNDS):
    """Returns each name's figure in every round. The order reverses from round to round."""
    names = list(windows)
    figures = {name: [] for name in names}
    for _ in range(rounds):
        for name in names:
            figures[name].append(windows[name]())
        names.reverse()
    return figures


def race(contestants):
    return alternate({name: window(contestant) for name, contestant in contestants.items()})


def ratios(numerators, denominators):
    return [numerator / denominator for numerator, denominator in zip(numerators, denominators)]


def medians(figures):
    return {name: median(rounds) for name, rounds in figures.items()}

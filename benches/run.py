"""Times Noggin, called from GDScript, beside its peers, called from Python, on one core."""

import argparse
import importlib
import json
import os
import pkgutil
import sys
from pathlib import Path

from harness import cores, report


def parse_options():
    parser = argparse.ArgumentParser(prog="cargo xtask bench", description=__doc__)
    parser.add_argument("filter", nargs="*", help="words that a case's name must have: predict S 1")
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    parser.add_argument("--list", action="store_true", help="only name the cases")
    parser.add_argument("--shape", type=sizes, help="time this network instead: 37-100-50-7")
    parser.add_argument("--batch", type=size, action="append", help="a batch size for --shape")
    options = parser.parse_args()
    if options.batch and not options.shape:
        parser.error("--batch needs --shape")
    return options


def size(text):
    if int(text) < 1:
        raise ValueError
    return int(text)


def sizes(text):
    if "-" not in text:
        raise ValueError
    return [size(part) for part in text.split("-")]


def all_cases(options):
    """Each module in parts/ has `cases()`, which yields a name and a function of the worker."""
    if options.shape:
        yield from importlib.import_module("parts.between").cases([options.shape], options.batch)
        return
    for part in pkgutil.iter_modules([str(Path(__file__).parent / "parts")]):
        for name, measure in importlib.import_module(f"parts.{part.name}").cases():
            yield f"{part.name} {name}".strip(), measure


def main():
    options = parse_options()
    # Before any peer is imported, since they size their thread pools then.
    cores.pin()
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    os.environ["JAX_PLATFORMS"] = "cpu"
    from harness.godot import Worker

    words = set(" ".join(options.filter).split())
    cases = {name: measure for name, measure in all_cases(options) if words <= set(name.split())}
    if not cases:
        sys.exit(f"no case has all the words {sorted(words)}; --list names the cases")
    if options.list:
        print("\n".join(cases))
        return

    table = sys.stderr if options.json else sys.stdout
    results = {}
    with Worker() as worker:
        machine = report.machine() | worker.request("describe")
        print(report.heading(machine), file=table)
        for name, measure in cases.items():
            try:
                results[name] = measure(worker)
            except report.Unavailable as reason:
                results[name] = reason
            worker.request("clear")
            print(report.row(name, results[name]), file=table, flush=True)
    print(report.summary(results), file=table)
    if options.json:
        print(json.dumps({"machine": machine, "results": report.records(results)}))


if __name__ == "__main__":
    main()

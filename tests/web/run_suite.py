"""Runs suites of the exported tests in Chromium, and prints what it prints."""

import re
import sys
from pathlib import Path

from browser import served

LAST_LINE = re.compile(r"\d+ passed, \d+ failed|ERROR: the page")
# What Godot logs of itself as it quits. With threads, that is its audio driver, whose place the
# dummy took. Without, it never frees the group tasks of its physics.
GODOTS_OWN = re.compile("a thread that was never started|WorkerThreadPool5Group")


def main() -> None:
    lines: list[str] = []

    def log(line: str) -> None:
        lines.append(line)
        if not GODOTS_OWN.search(line):
            print(line)

    with served(Path(sys.argv[1])) as site:
        tab = site.open(
            log, ["--audio-driver", "Dummy", "--disable-render-loop", "--", *sys.argv[2:]]
        )
        while not any(map(LAST_LINE.match, lines)):
            tab.wait_for_timeout(100)
        # For what Godot says as it quits.
        tab.wait_for_timeout(300)


if __name__ == "__main__":
    main()

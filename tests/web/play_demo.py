"""Clicks through the exported demo: trains, saves, closes the tab, and plays the saved policy."""

import sys
import time
from pathlib import Path

from browser import Site, served
from playwright.sync_api import Page

PATIENCE_SECONDS = 600
# A ball that has learned nothing reaches about one target in ten.
WELL = 60


def click(tab: Page, button: str) -> None:
    place = tab.wait_for_function("name => window.demo?.buttons[name]", arg=button)
    tab.mouse.click(*place.json_value(), delay=200)
    tab.wait_for_timeout(2000)


def figure(tab: Page, name: str) -> int:
    labels = tab.evaluate("window.demo.labels")
    return int(labels[labels.index(name) + 1].removesuffix("%") or 0)


def success_after(tab: Page, attempts: int, goal: int = 0) -> int:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while figure(tab, "Attempts") < attempts or figure(tab, "Targets reached") < goal:
        assert time.monotonic() < deadline, tab.evaluate("window.demo.labels")
        tab.wait_for_timeout(1000)
    return figure(tab, "Targets reached")


def open_roller(site: Site, lines: list[str]) -> Page:
    # Drawing without a GPU would take nearly all of the time.
    tab = site.open(lines.append, ["--disable-render-loop"])
    click(tab, "roller")
    click(tab, "8×")
    return tab


def main() -> None:
    lines: list[str] = []
    with served(Path(sys.argv[1]), size=(640, 360)) as site:
        tab = open_roller(site, lines)
        assert "Play the saved policy" not in tab.evaluate("window.demo.buttons")
        trained = success_after(tab, 100, WELL + 15)
        click(tab, "Save")
        tab.close()

        tab = open_roller(site, lines)
        click(tab, "Play the saved policy")
        played = success_after(tab, 60)
    errors = [line for line in lines if "ERROR" in line]
    assert played >= WELL and not errors, (played, errors)
    print(f"ok    the demo trained to {trained} %, and a new tab played its file at {played} %")
    print("1 passed, 0 failed")


if __name__ == "__main__":
    main()

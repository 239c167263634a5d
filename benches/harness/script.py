"""Runs a script in a Godot of its own."""

import json
import os
import subprocess

from harness import cores
from harness.godot import PROJECT


def reply(task, flags, core_count=1):
    """Starts Godot with `flags`, and returns what its script answers, as worker.gd does."""
    command = [os.environ["GODOT"], "--headless", "--path", PROJECT, *flags]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with cores.widened(core_count):
        process = subprocess.Popen(command, encoding="utf-8", **pipes)
    try:
        for line in process.stdout:
            if line.startswith("reply "):
                return json.loads(line.removeprefix("reply "))
            if "ERROR:" in line:
                raise RuntimeError(f"Godot, during {task}: {line.strip()}")
        raise RuntimeError(f"Godot ended during {task}")
    finally:
        process.kill()
        process.wait()


def run(script, **arguments):
    """For a script that needs the scene tree's frames. It gets `arguments` as JSON."""
    return reply(script, ["--fixed-fps", "60", "--script", script, "--", json.dumps(arguments)])

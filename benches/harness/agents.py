"""Runs one method of agents.gd in a Godot of its own."""

import json
import os
import subprocess

from harness import cores
from harness.godot import PROJECT


def ask(method, *arguments, core_count=1):
    command = [os.environ["GODOT"], "--headless", "--path", PROJECT, "--script", "agents.gd"]
    command += ["--", method, json.dumps(arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with cores.widened(core_count):
        process = subprocess.Popen(command, encoding="utf-8", **pipes)
    try:
        for line in process.stdout:
            if line.startswith("reply "):
                return json.loads(line.removeprefix("reply "))
            if "ERROR:" in line:
                raise RuntimeError(f"Godot, during {method}: {line.strip()}")
        raise RuntimeError(f"Godot ended during {method}")
    finally:
        process.kill()
        process.wait()


def job(algorithm, agents, steps=0, **settings):
    return {"algorithm": algorithm, "agents": agents, "steps": steps, "settings": settings}

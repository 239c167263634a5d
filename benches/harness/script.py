"""Runs a script that needs the scene tree's frames, in a Godot of its own."""

import json
import os
import subprocess

from harness.godot import PROJECT


def run(script, **arguments):
    """The script gets `arguments` as JSON, and answers as worker.gd does."""
    command = [os.environ["GODOT"], "--headless", "--fixed-fps", "60", "--path", PROJECT]
    command += ["--script", script, "--", json.dumps(arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, encoding="utf-8", **pipes) as process:
        for line in process.stdout:
            if line.startswith("reply "):
                return json.loads(line.removeprefix("reply "))
            if "ERROR:" in line:
                process.kill()
                raise RuntimeError(f"Godot, in {script}: {line.strip()}")
    raise RuntimeError(f"Godot ended with {process.returncode} in {script}")

"""The CartPole scene as a program that godot-rl can start."""

import json
import os
import platform
import shlex
import shutil
import socket
import subprocess
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
PROJECT = """config_version=5
[application]
run/main_scene="res://interop/game/main.tscn"
[debug]
file_logging/enable_file_logging.pc=false
"""
PRESET = """[preset.0]
name="Game"
platform="Linux"
runnable=true
export_filter="all_resources"
include_filter=""
exclude_filter=""
[preset.0.options]
custom_template/release={template}
binary_format/architecture="{architecture}"
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    if done.returncode or "ERROR" in done.stderr:
        raise RuntimeError(f"{command} ended with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def godot(*arguments):
    return run(os.environ["GODOT"], "--headless", *arguments)


def result_of(game, *arguments):
    output = run(game, "--headless", "--fixed-fps", "60", "--", *map(str, arguments))
    return json.loads(output.partition("result ")[2].splitlines()[0])


def build(folder):
    """Exports the game if NOGGIN_EXPORT_TEMPLATE names a release template. Without one, the
    program is a shell script in which Godot itself runs the project."""
    project, game = Path(folder, "project"), Path(folder, "game.x86_64")
    shutil.copytree(TESTS / "interop/game", project / "interop/game")
    shutil.copytree(TESTS.parent / "addons/noggin/bin", project / "addons/noggin/bin")
    shutil.copy(TESTS.parent / "addons/noggin/noggin.gdextension", project / "addons/noggin")
    (project / "support/tasks").mkdir(parents=True)
    shutil.copy(TESTS / "support/tasks/cart_pole.gd", project / "support/tasks")
    (project / "project.godot").write_text(PROJECT)
    (project / ".godot").mkdir()
    (project / ".godot/extension_list.cfg").write_text("res://addons/noggin/noggin.gdextension\n")

    if template := os.environ.get("NOGGIN_EXPORT_TEMPLATE"):
        architecture = platform.machine().replace("aarch64", "arm64")
        preset = PRESET.format(template=json.dumps(template), architecture=architecture)
        (project / "export_presets.cfg").write_text(preset)
        godot("--path", project, "--export-release", "Game", game)
    else:
        command = shlex.join([os.environ["GODOT"], "--path", str(project)])
        game.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        game.chmod(0o755)
    return game

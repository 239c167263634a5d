"""Runs one method of agents.gd in a Godot of its own."""

import json

from harness import script


def ask(method, *arguments, core_count=1):
    flags = ["--script", "agents.gd", "--", method, json.dumps(arguments)]
    return script.reply(method, flags, core_count)


def job(algorithm, agents, steps=0, **settings):
    return {"algorithm": algorithm, "agents": agents, "steps": steps, "settings": settings}

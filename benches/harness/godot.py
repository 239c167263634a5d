"""A headless Godot that stays alive and runs workloads on request (see worker.gd)."""

import base64
import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

from harness import cores

PROJECT = Path(__file__).resolve().parents[1]


class Worker:
    def __init__(self, core_count=1):
        command = [os.environ["GODOT"], "--headless", "--path", PROJECT, "--script", "worker.gd"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with cores.widened(core_count):
            self.process = subprocess.Popen(command, encoding="utf-8", **pipes)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def request(self, method, *arguments):
        print(json.dumps({"method": method, "arguments": arguments}), file=self.process.stdin)
        self.process.stdin.flush()
        for line in self.process.stdout:
            if line.startswith("reply "):
                return json.loads(line.removeprefix("reply "))
            if "ERROR:" in line:
                raise RuntimeError(f"Godot, during {method}: {line.strip()}")
        raise RuntimeError(f"Godot ended with {self.process.wait()} during {method}")

    def contestant(self, workload, job, threads=1):
        """Sets up `workloads/WORKLOAD.gd`. A job without weights gets Noggin's initial ones."""
        with tempfile.TemporaryDirectory() as folder:
            data = f"{folder}/data.safetensors"
            weights = f"{folder}/weights.safetensors" if job.weights else ""
            save_file({"inputs": job.inputs, "targets": job.targets}, data)
            if weights:
                save_file(job.weights, weights)
            files = {"layers": job.layers, "weights": weights, "data": data, "device": job.device}
            return GodotContestant(self, self.request("create", workload, files), threads)


class GodotContestant:
    def __init__(self, worker, index, threads):
        self.worker = worker
        self.index = index
        self.threads = threads

    def seconds(self, calls):
        return self.worker.request("seconds", self.index, calls, self.threads)

    def output(self):
        encoded = self.worker.request("output", self.index)
        return np.frombuffer(base64.b64decode(encoded), np.float32)

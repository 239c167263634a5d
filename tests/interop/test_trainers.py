"""Python's trainers learn CartPole over RemoteTrainer, and PolicyRunner plays what they export."""

import os
import subprocess
import sys
import tempfile
import unittest
from functools import partial
from unittest import mock

import games
import sb3_cart_pole
import torch
from godot_rl.wrappers.onnx.stable_baselines_export import export_model_as_onnx

# Random play returns about 22.
LEARNED = 100


@unittest.skipUnless(sys.platform == "linux", "the game is built as a Linux program")
class Trainers(unittest.TestCase):
    def setUp(self):
        folder = self.enterContext(tempfile.TemporaryDirectory())
        self.game, self.policy = games.build(folder), f"{folder}/policy.onnx"

    def check_policy(self):
        mean_return = games.result_of(self.game, "play", self.policy)["mean_return"]
        print(f"PolicyRunner's mean return is {mean_return:.1f}", file=sys.__stderr__, end=" ")
        self.assertGreater(mean_return, LEARNED)

    def test_stable_baselines3(self):
        model, _ = sb3_cart_pole.train(self.game, LEARNED, seed=1)
        # godot-rl was written for PyTorch's earlier exporter, which is no longer the default.
        with mock.patch("torch.onnx.export", partial(torch.onnx.export, dynamo=False)):
            export_model_as_onnx(model, self.policy)
        self.check_policy()

    @unittest.skipUnless(os.environ.get("NOGGIN_TEST_RAY"), "add --ray to run it")
    def test_ray(self):
        script = games.TESTS.parent / "tools/ray/train.py"
        options = ["--workers", "2", "--steps", "30000", "--out", self.policy]
        subprocess.run([sys.executable, script, self.game, *options], check=True, timeout=1800)
        self.check_policy()

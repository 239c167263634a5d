"""Trains a game's agents with RLlib's PPO, on many copies of the game, and writes an ONNX policy."""

import argparse
import json
import os
import socket
import tempfile
from pathlib import Path

# Ray reads these as it is imported. The second keeps a local Ray on the loopback address.
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
if "RAY_ADDRESS" not in os.environ:
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"

import gymnasium
import numpy as np
import onnx
import ray
import torch
from godot_rl.core.godot_env import GodotEnv
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.env.vector_env import VectorEnv
from ray.tune.logger import NoopLogger


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", type=Path, help="an exported game that has a RemoteTrainer")
    parser.add_argument("--out", type=Path, default="policy.onnx")
    parser.add_argument("--steps", type=int, default=100_000, help="summed over all agents")
    parser.add_argument("--workers", type=int, default=2, help="copies of the game")
    parser.add_argument("--seed", type=int, default=0)
    return parser.parse_args()


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Game(VectorEnv):
    """One copy of the game, in which each agent is an environment that restarts by itself."""

    def __init__(self, config):
        seed = config["seed"] + config.worker_index
        # A fixed frame rate lets the game run as fast as it can.
        self.game = GodotEnv(
            config["path"], free_port(), seed=seed, framerate=60, final_observations=True
        )
        self.parts = [describe(*part) for part in self.game.action_spaces[0].items()]
        space = gymnasium.spaces.Box(-np.inf, np.inf, self.game.observation_space["obs"].shape)
        super().__init__(space, self.game.action_space, self.game.num_envs)

    def vector_reset(self, *, seeds=None, options=None):
        self.latest, infos = self.game.reset()
        return [np.float32(seen["obs"]) for seen in self.latest], infos

    def reset_at(self, index=None, *, seed=None, options=None):
        return np.float32(self.latest[index]["obs"]), {}

    def vector_step(self, actions):
        self.latest, rewards, over, _, infos = self.game.step(actions, order_ij=True)
        final = [info.get("terminal_observation", seen) for seen, info in zip(self.latest, infos)]
        cut = [info.get("TimeLimit.truncated", False) for info in infos]
        ended = [is_over and not is_cut for is_over, is_cut in zip(over, cut)]
        return [np.float32(seen["obs"]) for seen in final], rewards, ended, cut, [{} for _ in cut]


def describe(name, space):
    if isinstance(space, gymnasium.spaces.Discrete):
        return {"name": name, "action_type": "discrete", "size": int(space.n)}
    return {"name": name, "action_type": "continuous", "size": space.shape[0]}


class Actor(torch.nn.Module):
    """RLlib's model, with the inputs and outputs of Godot RL Agents' policies."""

    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, obs, state_ins):
        return self.model({"obs": obs})[0], state_ins


def export(policy, parts, path):
    example = torch.zeros(1, *policy.observation_space.shape), torch.zeros(1)
    inputs, outputs = ["obs", "state_ins"], ["output", "state_outs"]
    batch = {name: {0: "batch_size"} for name in inputs + outputs}
    names = {"input_names": inputs, "output_names": outputs, "dynamic_axes": batch}
    torch.onnx.export(Actor(policy.model), example, path, opset_version=17, dynamo=False, **names)
    # Gymnasium sorts the parts of an action by name. This tells Noggin the order in the file.
    model = onnx.load(path)
    onnx.helper.set_model_props(model, {"action_space": json.dumps(parts)})
    onnx.save(model, path)


def main(options):
    if "RAY_ADDRESS" in os.environ:
        ray.init()
    else:
        ray.init("local", num_cpus=options.workers + 1, include_dashboard=False)
    ray.tune.register_env("game", Game)
    config = (
        PPOConfig()
        .api_stack(enable_rl_module_and_learner=False, enable_env_runner_and_connector_v2=False)
        .environment("game", env_config={"path": str(options.game.resolve()), "seed": options.seed})
        .env_runners(num_env_runners=options.workers, rollout_fragment_length=128)
        .training(train_batch_size=2048, minibatch_size=256, num_epochs=10, lr=1e-3, lambda_=0.95)
        .training(vf_clip_param=np.inf, model={"fcnet_hiddens": [64, 64]})
        .debugging(seed=options.seed)
    )
    with tempfile.TemporaryDirectory() as logs:
        algorithm = config.build_algo(logger_creator=lambda config: NoopLogger(config, logs))
        steps = 0
        while steps < options.steps:
            result = algorithm.train()
            steps = result["num_env_steps_sampled"]
            print(f"{steps} steps, mean return {result['env_runners']['episode_return_mean']:.1f}")
        on_workers = algorithm.env_runner_group.foreach_env_runner
        parts = on_workers(lambda worker: worker.env.parts)[0]
        export(algorithm.get_policy(), parts, options.out)
        on_workers(lambda worker: worker.env.game.close())
        algorithm.stop()
    print(f"wrote {options.out}")


if __name__ == "__main__":
    main(parse_options())

"""PyTorch, eager, with its fused Adam."""

import torch
from torch import nn

from harness.timing import PythonContestant

torch.set_num_threads(1)
torch.set_flush_denormal(True)

LAYERS = {
    "Conv2D": nn.Conv2d,
    "Dense": nn.Linear,
    "Flatten": nn.Flatten,
    "Relu": nn.ReLU,
    "Reshape": lambda *shape: nn.Unflatten(1, shape),
    "Tanh": nn.Tanh,
}


class InferenceContestant(PythonContestant):
    @torch.inference_mode()
    def seconds(self, calls):
        return super().seconds(calls)


def load(job):
    model = nn.Sequential(*(LAYERS[kind](*sizes) for kind, *sizes in job.layers))
    model.load_state_dict({key: torch.from_numpy(value) for key, value in job.weights.items()})
    return model, torch.from_numpy(job.inputs), torch.from_numpy(job.targets)


def predict(job):
    model, inputs, _ = load(job)
    return InferenceContestant(lambda: model(inputs), lambda: model(inputs).detach())


def train(job):
    model, inputs, targets = load(job)
    optimizer = torch.optim.Adam(model.parameters(), fused=True)

    def step():
        optimizer.zero_grad()
        nn.functional.mse_loss(model(inputs), targets).backward()
        optimizer.step()

    return PythonContestant(step, lambda: model(inputs).detach())


def per_sample(job):
    model, inputs, targets = load(job)
    optimizer = torch.optim.SGD(model.parameters(), 0.01)

    def step():
        nn.functional.mse_loss(model(inputs), targets).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()

    return PythonContestant(step, lambda: model(inputs).detach())

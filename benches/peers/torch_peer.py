"""PyTorch, eager, with its fused Adam."""

from time import perf_counter

import torch
from torch import nn

from harness.timing import PythonContestant

torch.set_num_threads(1)
torch.set_flush_denormal(True)
torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False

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


class GpuContestant(PythonContestant):
    def seconds(self, calls):
        start = perf_counter()
        super().seconds(calls)
        torch.accelerator.synchronize()
        return perf_counter() - start


def accelerator():
    return torch.accelerator.current_accelerator(check_available=True)


def load(job):
    model = nn.Sequential(*(LAYERS[kind](*sizes) for kind, *sizes in job.layers))
    model.load_state_dict({key: torch.from_numpy(value) for key, value in job.weights.items()})
    device = "cpu" if job.device == "cpu" else accelerator()
    return [it.to(device) for it in (model, *map(torch.from_numpy, (job.inputs, job.targets)))]


def predict(job):
    model, inputs, _ = load(job)
    if job.device == "cpu":
        return InferenceContestant(lambda: model(inputs), lambda: model(inputs).detach())
    on_host, device = inputs.cpu(), inputs.device
    return InferenceContestant(lambda: model(on_host.to(device)).detach().cpu())


def train(job):
    model, inputs, targets = load(job)
    optimizer = torch.optim.Adam(model.parameters(), fused=True)

    def step():
        optimizer.zero_grad()
        nn.functional.mse_loss(model(inputs), targets).backward()
        optimizer.step()

    contestant = PythonContestant if job.device == "cpu" else GpuContestant
    return contestant(step, lambda: model(inputs).detach().cpu())


def per_sample(job):
    model, inputs, targets = load(job)
    optimizer = torch.optim.SGD(model.parameters(), 0.01)

    def step():
        nn.functional.mse_loss(model(inputs), targets).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()

    return PythonContestant(step, lambda: model(inputs).detach())

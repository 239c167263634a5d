"""The networks, and seeded weights and data that every contestant shares."""

from dataclasses import dataclass

import numpy as np

STANDARD = {
    "S": [8, 64, 64, 4],
    "M": [64, 256, 256, 16],
    "L": [784, 512, 256, 10],
    "XL": [1024, 2048, 2048, 256],
}


@dataclass
class Network:
    """A layer is the name of its Noggin class, then the arguments of its `create`."""

    layers: list[tuple]
    inputs: int
    outputs: int


def mlp(sizes, activation="Relu"):
    layers = []
    for fan_in, fan_out in zip(sizes, sizes[1:]):
        layers += [("Dense", fan_in, fan_out), (activation,)]
    return Network(layers[:-1], sizes[0], sizes[-1])


def standard(name, activation="Relu"):
    return mlp(STANDARD[name], activation)


@dataclass
class Job:
    """A network with its weights, under PyTorch's keys, and one batch."""

    layers: list[tuple]
    weights: dict[str, np.ndarray]
    inputs: np.ndarray
    targets: np.ndarray
    device: str = "cpu"


def job(network, batch):
    random = np.random.default_rng(0)

    def normal(shape, deviation=1.0):
        return random.normal(0, deviation, shape).astype(np.float32)

    weights = {}
    for index, (kind, *sizes) in enumerate(network.layers):
        if kind in ("Dense", "Conv2D"):
            shape = [sizes[1], sizes[0]] + ([sizes[2]] * 2 if kind == "Conv2D" else [])
            weights[f"{index}.weight"] = normal(shape, np.prod(shape[1:]) ** -0.5)
            weights[f"{index}.bias"] = normal(shape[0], 0.1)
    inputs, targets = normal((batch, network.inputs)), normal((batch, network.outputs))
    return Job(network.layers, weights, inputs, targets)

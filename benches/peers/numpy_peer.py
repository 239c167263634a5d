"""NumPy, on networks of dense layers."""

import numpy as np

from harness.timing import PythonContestant


def dense_layers(job):
    """Weights as `[in, out]`, which NumPy and JAX multiply without a transpose."""
    indices = [index for index, layer in enumerate(job.layers) if layer[0] == "Dense"]
    return [(job.weights[f"{i}.weight"].T.copy(), job.weights[f"{i}.bias"]) for i in indices]


def relu_network(layers, x, maximum):
    *hidden, (last_weights, last_biases) = layers
    for weights, biases in hidden:
        x = maximum(x @ weights + biases, 0)
    return x @ last_weights + last_biases


def predict(job):
    layers, inputs = dense_layers(job), job.inputs
    return PythonContestant(lambda: relu_network(layers, inputs, np.maximum))

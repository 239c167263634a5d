"""JAX, with each call compiled whole, on networks of dense layers."""

from functools import partial

import jax
import jax.numpy as jnp

from harness.timing import PythonContestant
from peers.numpy_peer import dense_layers, relu_network

LEARNING_RATE, BETA1, BETA2, EPSILON = 1e-3, 0.9, 0.999, 1e-8


@jax.jit
def forward(layers, inputs):
    return relu_network(layers, inputs, jnp.maximum)


def predict(job):
    layers, inputs = jax.device_put((dense_layers(job), job.inputs))
    return PythonContestant(lambda: forward(layers, inputs).block_until_ready())


def loss(layers, inputs, targets):
    return jnp.mean(jnp.square(relu_network(layers, inputs, jnp.maximum) - targets))


@partial(jax.jit, donate_argnums=0)
def adam_step(state, inputs, targets):
    layers, first, second, steps = state
    steps += 1
    gradients = jax.grad(loss)(layers, inputs, targets)
    first = jax.tree.map(lambda m, g: BETA1 * m + (1 - BETA1) * g, first, gradients)
    second = jax.tree.map(lambda v, g: BETA2 * v + (1 - BETA2) * g * g, second, gradients)
    # Both bias corrections are folded into scalars, which leaves one division per weight.
    correction = jnp.sqrt(1 - BETA2**steps)
    rate, epsilon = LEARNING_RATE * correction / (1 - BETA1**steps), EPSILON * correction
    move = lambda weight, m, v: weight - rate * m / (jnp.sqrt(v) + epsilon)
    return jax.tree.map(move, layers, first, second), first, second, steps


def train(job):
    layers = jax.tree.map(jnp.array, dense_layers(job))
    first, second = (jax.tree.map(jnp.zeros_like, layers) for _ in range(2))
    state = (layers, first, second, jnp.float32(0))
    inputs, targets = jax.device_put((job.inputs, job.targets))

    def step():
        nonlocal state
        state = adam_step(state, inputs, targets)
        state[-1].block_until_ready()

    return PythonContestant(step, lambda: forward(state[0], inputs))

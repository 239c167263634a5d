"""A small network for a 36×36 camera."""

from harness import contest, networks

LAYERS = [
    ("Reshape", 3, 36, 36),
    ("Conv2D", 3, 16, 5, 2),
    ("Relu",),
    ("Conv2D", 16, 32, 3, 2),
    ("Relu",),
    ("Flatten",),
    ("Dense", 32 * 7 * 7, 8),
]
NETWORK = networks.Network(LAYERS, inputs=3 * 36 * 36, outputs=8)


def cases():
    yield "predict 1", contest.case("predict", NETWORK, 1, target=1, peers=["onnxruntime"])
    yield "train 64", contest.case("train", NETWORK, 64, target=1, peers=["torch"])

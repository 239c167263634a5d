"""The three standard networks: how many times faster than the fastest peer Noggin must be."""

from harness import contest, networks

TARGETS = {
    ("predict", 1): {"S": 8, "M": 3, "L": 1.5},
    ("predict", 64): {"S": 2, "M": 1.2, "L": 1.1},
    ("predict", 1024): {"S": 1.2, "M": 1.1, "L": 1.0},
    ("train", 1): {"S": 5, "M": 2, "L": 1.3},
    ("train", 64): {"S": 3, "M": 1.3, "L": 1.3},
    ("train", 256): {"S": 2, "M": 1.3, "L": 1.2},
}


def cases():
    for (workload, batch), targets in TARGETS.items():
        for name, target in targets.items():
            measure = contest.case(workload, networks.standard(name), batch, target)
            yield f"{workload} {name} {batch}", measure

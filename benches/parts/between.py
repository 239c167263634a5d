"""Shapes and batches that suit no tile, from 5,000 to 500,000 parameters."""

from harness import contest, networks

SHAPES = [[37, 100, 50, 7], [123, 301, 77, 3], [501, 650, 250, 33]]
BATCHES = [2, 7, 500]


def cases(shapes=SHAPES, batches=None):
    for workload in ("predict", "train"):
        for sizes in shapes:
            for batch in batches or BATCHES:
                name = f"{workload} {'-'.join(map(str, sizes))} {batch}"
                yield name, contest.case(workload, networks.mlp(sizes), batch, target=1)

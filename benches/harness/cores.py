"""Which cores this process, and the programs that it starts, may use."""

import os
from contextlib import contextmanager

CAN_PIN = hasattr(os, "sched_setaffinity")
AVAILABLE = sorted(os.sched_getaffinity(0) if CAN_PIN else range(os.cpu_count()))


def pin(count=1):
    if CAN_PIN:
        os.sched_setaffinity(0, AVAILABLE[-count:])


@contextmanager
def widened(count):
    """Programs that are started inside get `count` cores."""
    pin(count)
    try:
        yield
    finally:
        pin()

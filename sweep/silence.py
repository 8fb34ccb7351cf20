"""When the user last heard from this process, so that long work with no progress of its own can still speak up."""

import math
import sys
import time
from datetime import timedelta

LONGEST = 8.0  # seconds

_began = _heard = time.monotonic()


def broken(for_good: bool = False) -> None:
    global _heard
    _heard = math.inf if for_good else max(_heard, time.monotonic())


def watch() -> None:
    """For a daemon thread."""
    while _heard < math.inf:
        time.sleep(1)
        if time.monotonic() >= _heard + LONGEST:
            broken()
            print(f"Still working, after {timedelta(seconds=round(time.monotonic() - _began))}", file=sys.stderr)

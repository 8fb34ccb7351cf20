"""How a sweep grows with restarts and text: `python -m benchmarks.scaling [PART...]`.

The parts are restarts, length and tokens.
"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

import sweep
from benchmarks.timing import command, corpora, heading, row


class Usage(NamedTuple):
    seconds: float
    driver: float  # its peak memory, in GB
    everything: float  # the peak of the driver and Ray together, with shared pages counted once


def watched(*arguments: object) -> Usage:
    began, driver, everything = time.perf_counter(), 0, 0
    with psutil.Popen(command(*arguments), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                driver = max(driver, process.memory_info().rss)
                everything = max(
                    everything, sum(each.memory_full_info().pss for each in [process, *process.children(True)])
                )
            time.sleep(0.25)
        if process.returncode:
            sys.exit(f"{arguments} failed")
    return Usage(time.perf_counter() - began, driver / 1e9, everything / 1e9)


def restarts(folder: Path) -> None:
    (folder / "short.txt").write_text((corpora() / "latin-plants.txt").read_text()[:2000])
    usage = watched("sweep", folder / "short.txt", "--states", 3, "--restarts", 100_000, "--out", folder / "many")
    heading("100,000 restarts of each method, 2,000 symbols", "driver's peak", "files in `runs`")
    row(f"{usage.seconds:.0f} s", f"{usage.driver:.2f} GB", len(list(folder.glob("many/runs/*"))))


def length(folder: Path) -> None:
    heading("symbols", "fit, 6 states, 100 plain iterations", "its peak", "default fit")
    brown = (corpora() / "brown_full_untagged.txt").read_text()
    for text in (brown[: len(brown) // 10], brown, brown * 10):
        (path := folder / "long.txt").write_text(text)
        plain = watched("fit", path, "--states", 6, "--no-refine", "--plain", "--iterations", 100, "--tolerance", 0)
        default = watched("fit", path, "--states", 6)
        row(
            f"{len(sweep.read(path).corpus):,}",
            f"{plain.seconds:.1f} s",
            f"{plain.driver:.2f} GB",
            f"{default.seconds:.1f} s",
        )


def tokens(folder: Path) -> None:
    brown = corpora() / "brown_full_untagged.txt"
    usage = watched("sweep", brown, "--format", "tokens", "--states", "2..4", "--out", folder / "tokens")
    heading("alphabet", "sweep of 2 to 4 states", "peak of all processes")
    row(
        f"{len(sweep.read(brown, format='tokens').corpus.alphabet):,}",
        f"{usage.seconds:.0f} s",
        f"{usage.everything:.2f} GB",
    )


PARTS = {part.__name__: part for part in (restarts, length, tokens)}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as temporary:
            PARTS[name](Path(temporary))

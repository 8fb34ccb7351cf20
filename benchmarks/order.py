"""All criteria at orders 0 to 8, with the ladder of sizes and the context tree: `python -m benchmarks.order`.

The text is the Brown corpus from the folder HMMSWEEP_CORPORA. To make it ten times as long, nine copies with their
words shuffled are added, since plain copies would bring no new contexts. Each size runs in a new process, and its
time and peak memory include reading the file.
"""

import random
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.timing import corpora
from sweep.readers.source import read
from sweep.tables.order_tables import tables

ORDERS = tuple(range(9))
COPIES = (1, 10)
PEAK_UNIT = 1 if sys.platform == "darwin" else 1024  # of ru_maxrss, in bytes


def write(path: Path, text: str, copies: int) -> None:
    words, rng = text.split(), random.Random(0)
    with path.open("w", encoding="utf-8") as file:
        for _ in range(copies):
            print(*words, file=file)
            rng.shuffle(words)


def measure(path: Path) -> str:
    wall, cpu = time.perf_counter(), time.process_time()
    corpus = read(path).corpus
    tables("brown", corpus, ORDERS, None)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * PEAK_UNIT / 1e9
    return f"{len(corpus):12,}{wall:10.1f}{cpu:10.1f}{peak:10.2f}"


def main() -> None:
    text = (corpora() / "brown_full_untagged.txt").read_text(encoding="utf-8")
    print(f"{'symbols':>12}{'seconds':>10}{'CPU':>10}{'peak GB':>10}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "brown.txt")
        for copies in COPIES:
            write(path, text, copies)
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                print(process.submit(measure, path).result(), flush=True)


if __name__ == "__main__":
    main()

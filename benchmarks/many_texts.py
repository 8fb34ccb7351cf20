"""A finished sweep of many small texts, repeated. `python -m benchmarks.many_texts [FOLDER]`

The first sweep takes minutes: FOLDER keeps it.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import sweep
from benchmarks.timing import ROOT, heading, row, seconds

TEXTS, SYMBOLS = 200, 1500
OPTIONS = "--states", "2..4", "--restarts", "8"


def write_texts(folder: Path) -> list[Path]:
    """Passages of the bundled sample."""
    corpus = sweep.read().corpus
    prose = "".join(corpus.alphabet[code] for code in corpus.codes)
    paths = [folder / f"passage-{number:03}.txt" for number in range(TEXTS)]
    folder.mkdir(parents=True, exist_ok=True)
    for path, first in zip(paths, np.linspace(0, len(prose) - SYMBOLS, TEXTS, dtype=int), strict=True):
        path.write_text(prose[first : first + SYMBOLS])
    return paths


def measure(name: str, cli: Path, texts: list[Path], out: Path, repeats: int) -> float:
    def run() -> str:
        arguments = [sys.executable, cli, "sweep", *texts, *OPTIONS, "--out", out]
        done = subprocess.run(arguments, check=True, capture_output=True, text=True)
        return done.stdout + done.stderr

    if not (out / "report.html").exists():
        run()
    printed: list[str] = []
    repeat = seconds(lambda: printed.append(run()), repeats)
    sizes = [path.stat().st_size for path in out.glob("[!.]*/*.parquet")]
    page, tables = (out / "report.html").stat().st_size / 1e6, f"{len(sizes):,}, {sum(sizes) / 1e6:.0f} MB"
    row(name, f"{repeat:.1f} s", f"{len(printed[-1].splitlines()):,}", f"{page:.1f} MB", tables)
    return repeat


def main(folder: Path) -> None:
    texts = write_texts(folder / "texts")
    heading(f"{TEXTS} texts of {SYMBOLS:,} symbols", "a repeat", "lines printed", "report", "files")
    measure("", ROOT / "cli.py", texts, folder / "results", 3)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if len(sys.argv) > 1 else scratch))

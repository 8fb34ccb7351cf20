"""Reading speed in every format, from the file's bytes to the corpus: `python -m benchmarks.reading [WORD]...`.

Each file is about 10 MB: a text from the folder HMMSWEEP_CORPORA repeated, or made from one. Words choose files by
name.
"""

import bz2
import gzip
import io
import lzma
import sys
import tempfile
import time
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import openpyxl
import pandas as pd

from benchmarks import timing
from sweep.readers.reading import Reading
from sweep.readers.source import read

FILE_BYTES = 10_000_000
REPEATS = 3


class Case(NamedTuple):
    name: str
    body: str  # repeated to fill the file
    reading: Reading
    header: str = ""
    encoding: str = "utf-8"
    convert: Callable[[bytes], bytes] = bytes  # to the file that is read; the speed is per MB of what goes in


def cases(corpora: Path) -> Iterator[Case]:
    def load(name: str, encoding: str = "utf-8") -> str:
        return (corpora / name).read_bytes().decode(encoding).replace("***", "")  # or the first licence would end it

    english, german = load("brown_full_untagged.txt"), load("de_verwandlung_22367-8.txt", "latin-1")
    voynich, rain = load("ZL3b-n.txt"), load("alofi_rain.txt").split()
    bases = "".join(load("lambda_virus.fa").splitlines()[1:])
    text, ivtff, tokens = Reading("text"), Reading("ivtff"), Reading("tokens")
    yield Case("English", english, Reading())
    yield Case("English, --glyphs th,sh,ch,ing", english, Reading(glyphs=("th", "sh", "ch", "ing")))
    yield Case("German, Windows-1252", german, Reading(), encoding="cp1252")
    yield Case("German, UTF-16", german, Reading(), encoding="utf-16")
    yield Case("German, decomposed", unicodedata.normalize("NFD", german), text)
    yield Case("Russian", load("ru_gogol_viy.txt"), Reading())
    yield Case("Hindi", load("hi_ramcharitmanas_7.txt"), Reading())
    yield Case("Chinese", load("zh_xiyouji_23962-0_head.txt"), Reading())
    yield Case("Eva", voynich, ivtff)
    yield Case("v101", load("GC2a-n.txt"), ivtff)
    yield Case("interlinear", load("LSI_ivtff_0d.txt", "latin-1"), ivtff)
    yield Case("one genome", load("lambda_virus.fa").partition("\n")[2], Reading("fasta"), ">genome\n")
    yield Case("short reads", "".join(f">r{at}\n{bases[at : at + 50]}\n" for at in range(9000)), Reading("fasta"))
    yield Case("bird song", load("pewee.txt"), Reading("chars"))
    yield Case("words", english, tokens)
    yield Case("one a line", "\n".join(rain) + "\n", tokens)
    log = "".join(f"station {day % 7},{day},{value}\n" for day, value in enumerate(rain))
    yield Case("event log, --by", log, Reading("table", column="rain", by="station"), "station,day,rain\n")
    yield Case("one column", "\n".join(rain) + "\n", Reading("table"), "rain\n")
    yield from other_cases(corpora, bases, log)


def other_cases(corpora: Path, bases: str, log: str) -> Iterator[Case]:
    by_station, names = Reading("table", column=("rain",), by=("station",)), "station,day,rain\n"
    header, _, careers = (corpora / "mvad.csv").read_text().partition("\n")
    yield Case("wide", careers, Reading("table", column=("Jul.93..Jun.99",)), header + "\n")
    yield Case("event log, a third NA", log.replace(",1-5\n", ",NA\n"), by_station, names)
    yield Case("event log, --time", log, replace(by_station, time="day"), names)
    yield Case("event log, Parquet", log, by_station, names, convert=as_parquet)
    yield Case("event log, xlsx", log, by_station, names, convert=as_workbook)
    reads = "".join(f"@r{at}\n{bases[at : at + 100]}\n+\n{'I' * 100}\n" for at in range(9000))
    yield Case("short reads", reads, Reading())
    for packer in (gzip, bz2, lzma):
        yield Case(f"short reads, {packer.__name__}", reads, Reading(), convert=packer.compress)
    yield Case("orchids", gzip.decompress((corpora / "ls_orchid.gbk.gz").read_bytes()).decode(), Reading())
    block = "".join(f"taxon{at:<11}{bases[at * 60 : at * 60 + 60]}\n" for at in range(100)) + "\n"
    yield Case("100 genomes", block, Reading(), "CLUSTAL W (1.83) multiple sequence alignment\n\n\n")


def as_parquet(csv: bytes) -> bytes:
    return pd.read_csv(io.BytesIO(csv), dtype={"rain": str}).to_parquet()


def as_workbook(csv: bytes) -> bytes:
    book, file = openpyxl.Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet()
    for line in csv.decode().splitlines():
        sheet.append(line.split(","))
    book.save(file)
    return file.getvalue()


def measure(case: Case, path: Path) -> str:
    copies = max(1, round(FILE_BYTES / len(case.body.encode(case.encoding))))
    content = (case.header + case.body * copies).encode(case.encoding)
    path.write_bytes(case.convert(content))
    megabytes = len(content) / 1e6
    seconds = []
    for _ in range(REPEATS):
        start = time.process_time()
        text = read(path, case.reading)
        seconds.append(time.process_time() - start)
    return f"{text.reading.format:8}{case.name:32}{megabytes:6.1f}{len(text.corpus):12,}{megabytes / min(seconds):8.1f}"


def main() -> None:
    print(f"{'format':8}{'file':32}{'MB':>6}{'symbols':>12}{'MB/s':>8}")
    with tempfile.TemporaryDirectory() as folder:
        for case in cases(timing.corpora()):
            if not sys.argv[1:] or any(word in case.name for word in sys.argv[1:]):
                print(measure(case, Path(folder, "input.txt")), flush=True)


if __name__ == "__main__":
    main()

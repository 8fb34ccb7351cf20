"""Damaged files of every format, and how their reading ends: `python -m benchmarks.fuzzing [CASES] [NAME]...`.

A small valid file has bits flipped, is cut, or is spliced. The right ends are a reading, or an error of one line.
"""

import bz2
import gzip
import io
import lzma
import random
import signal
import sys
import tempfile
import zipfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import openpyxl
import pandas as pd
from Bio import SeqIO
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

from models.errors import SweepError
from sweep.readers.reading import Reading
from sweep.readers.source import read

CASES = 3000
HANG = 10  # seconds of CPU time
GOOD_ENDS = ("the same", "other symbols", "refused")
PROSE = "Über die Brücke gingen fünf müde Händler.\nSpäter hörten sie, daß der Bäcker schöne Äpfel wählte.\n" * 3
IVTFF = "#=IVTFF Eva- 2.0\n<f1r> <! $L=A>\n<f1r.1,@P0> chol.[d:s]aiin,y.{cth}y@140;\n<f1r.2,+L0> otol<->sh?y\n"
MSF = "!!NA_MULTIPLE_ALIGNMENT\n\n x MSF: 8 Type: N Check: 0 ..\n\n"
MSF += " Name: a Len: 8 Check: 0 Weight: 1\n\n//\n\na ACGTTGCA\n\n"
SWISS = "ID   A   Reviewed;   8 AA.\nAC   A;\nSQ   SEQUENCE   8 AA;  1 MW;  0 CRC64;\n     MKLVEEQP\n//\n"
SPELLS = "# log\nid,date,n,state\n1,14.01.2031 9:30,2,a\n1,13.01.2031 10:15:07,3,b\n2,2.2.2031,1,a\n"
LOG = pd.DataFrame({"id": [1, 2] * 12, "time": range(24), "state": random.Random(0).choices(["rest", "walk"], k=24)})


class Valid(NamedTuple):
    content: bytes
    options: dict[str, Any]
    has_checksums: bool = False


class Hang(KeyboardInterrupt):
    """No reader catches it."""


def valid_files() -> dict[str, Valid]:
    events, csv = {"column": "state", "by": "id"}, LOG.to_csv(index=False).encode()
    files = {
        "prose.txt": Valid(PROSE.encode(), {}),
        "utf-16.txt": Valid(PROSE.encode("utf-16"), {}),
        "ivtff.txt": Valid(IVTFF.encode(), {}),
        "chars.txt": Valid(b"abcab\nbbca\n\ncabb\n", {"format": "chars"}),
        "tokens.txt": Valid(b'up,down,,up\n"down" up;up\n' * 3, {"format": "tokens"}),
        "long.csv": Valid(csv, events),
        "wide.csv": Valid(b'id,t1,t2,t3\n1,a,"b",NA\n2,b,,a\n3,a,a,b\n', {"column": "t1..t3"}),
        "spells.csv": Valid(SPELLS.encode(), events | {"time": "date", "repeat": "n", "comment": "#"}),
        "paths.csv": Valid(b"path,n\na > b > a,2\nb > a,1\n", {"column": "path", "separator": ">", "repeat": "n"}),
        "log.parquet": Valid(LOG.to_parquet(), events),
        "checked.parquet": Valid(LOG.to_parquet(write_page_checksum=True), events, True),
        "log.xlsx": Valid(_xlsx(), events, True),
        "log.ods": Valid(_ods(), events, True),
        "x.msf": Valid(MSF.encode(), {}),
        "x.swiss": Valid(SWISS.encode(), {}),
    }
    for suffix, packer in {"gz": gzip, "bz2": bz2, "xz": lzma}.items():
        files[f"log.csv.{suffix}"] = Valid(packer.compress(csv[:99]) + packer.compress(csv[99:]), events, True)
    formats = ("fasta", "fastq", "genbank", "embl", "clustal", "stockholm", "phylip", "nexus", "pir")
    return files | {f"x.{format}": Valid(_records(format), {}) for format in formats}


def _records(format: str) -> bytes:
    records = [
        SeqRecord(Seq(bases), name, name, "", None, None, {"molecule_type": "DNA"}, {"phred_quality": [30] * 12})
        for name, bases in {"one": "ACGTTGCANACG", "two": "GGCATTACGATT"}.items()
    ]
    SeqIO.write(records, file := io.StringIO(), format)
    return file.getvalue().encode()


def _rows() -> list[list[Any]]:
    return [list(LOG.columns), *LOG.to_numpy().tolist()]


def _xlsx() -> bytes:
    book = openpyxl.Workbook()
    for row in _rows():
        book.active.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def _ods() -> bytes:
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>" for row in _rows())
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest></manifest:manifest>")
        archive.writestr("content.xml", f'<table:table table:name="log">{rows}</table:table>', zipfile.ZIP_DEFLATED)
    return file.getvalue()


def damaged(content: bytes, chance: random.Random) -> bytes:
    start, end = sorted(chance.choices(range(len(content)), k=2))
    at, kind = chance.randrange(len(content)), chance.randrange(4)
    if kind == 0:
        return content[:start] + (content[end:] if chance.random() < 0.5 else b"")
    if kind == 1:
        return content[:at] + content[start:end][:40] + content[at + chance.choice([0, 40]) :]
    changed = bytearray(content)
    for place in (at, start, end)[: 1 if kind == 2 else 3]:
        changed[place] ^= 1 << chance.randrange(8)
    return bytes(changed)


def ends(name: str, valid: Valid, cases: int, folder: Path) -> Iterator[str]:
    """How each case ends: one of GOOD_ENDS, or what is wrong."""
    path, reading = folder / name, Reading(**valid.options)
    path.write_bytes(valid.content)
    right = read(path, reading).digest
    for case in range(cases):
        content = damaged(valid.content, random.Random(f"{name} {case}"))
        path.write_bytes(content)
        try:
            digest = _digest(path, reading)
        except SweepError as error:
            yield "refused" if len(str(error).splitlines()) == 1 else f"case {case}: several lines"
        except (Exception, Hang) as error:
            yield f"case {case}: {error!r:.100}"
        else:
            is_first_stream = valid.content.startswith(content.rstrip(b"\0"))  # which is a valid file
            may_differ = not valid.has_checksums or is_first_stream
            yield "the same" if digest == right else "other symbols" if may_differ else f"case {case}: unchecked"


def _digest(path: Path, reading: Reading) -> str:
    def stop(*_: object) -> None:
        raise Hang

    signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, HANG)
    try:
        return read(path, reading).digest
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def main() -> None:
    cases, names = int(sys.argv[1]) if sys.argv[1:] else CASES, sys.argv[2:]
    print(f"{'file':16}{''.join(f'{end:>15}' for end in GOOD_ENDS)}  faults")
    with tempfile.TemporaryDirectory() as folder:
        for name, valid in valid_files().items():
            if not names or name in names:
                counts = Counter(ends(name, valid, cases, Path(folder)))
                good = "".join(f"{counts.pop(end, 0):15,}" for end in GOOD_ENDS)
                print(f"{name:16}{good}  {len(counts)}", *list(counts)[:3], flush=True)


if __name__ == "__main__":
    main()

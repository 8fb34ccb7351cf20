"""FASTQ, GenBank, EMBL, Swiss-Prot and alignments, parsed by Biopython."""

import io
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np

from models.errors import SweepError
from sweep.readers.formats.fasta import residue_stream
from sweep.readers.reading import Reading
from sweep.readers.stream import Stream, in_one_line
from sweep.readers.text import Origin

PHYLIP_LAYOUTS = ("phylip-relaxed", "phylip", "phylip-sequential")  # in the last two, a name has 10 characters
SEVERAL_STATES = re.compile(r"[({]\w*[)}]")


class Finite(io.StringIO):
    """Biopython's Clustal parser, given a file that is cut short, would ask for its next line for ever."""

    reads_past_end = 0

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        line = super().readline(size)
        self.reads_past_end += not line
        if self.reads_past_end > 100:
            raise EOFError("it ends early")
        return line


def read_records(text: str, reading: Reading) -> Stream:
    format, names, bodies = str(reading.format), list[str](), list[str]()
    with warnings.catch_warnings(record=True) as complaints:
        warnings.simplefilter("always")
        try:
            for name, body in _records(text.lstrip(), format):
                names.append(name or str(len(names) + 1))
                bodies.append(body)
        except MemoryError:
            raise
        except Exception as error:  # the parsers raise many kinds, assertions too
            fault = in_one_line(error) or "it ends early or breaks the layout"
            raise SweepError(f"this is not valid {format} ({fault}); correct it, or give another --format") from None
    stream = residue_stream("\n".join(bodies), np.arange(len(bodies) or 1), names or None, reading)
    # Most complaints are about annotations, which are not read.
    faults = [in_one_line(each.message) for each in complaints if "sequence" in str(each.message)]
    notes = tuple(f"Biopython says: {fault}" for fault in faults[:1])
    return stream._replace(origin=Origin(stream.cuts, "sequence"), notes=notes)


def _records(text: str, format: str) -> Iterable[tuple[str, str]]:
    """Each record's name and residues."""
    if format == "fastq":  # several times as fast as the general parser, as it leaves the qualities alone
        from Bio.SeqIO.QualityIO import FastqGeneralIterator

        reads = FastqGeneralIterator(io.StringIO(text + "\n"))  # an empty last read ends in an empty line
        return ((title and title.split(maxsplit=1)[0], body) for title, body, _ in reads)
    text = text.rstrip() + "\n"
    if format == "nexus":
        return _nexus_records(text)
    return _phylip_records(text) if format == "phylip" else _parsed(text, format)


def _parsed(text: str, format: str) -> Iterable[tuple[str, str]]:
    from Bio import SeqIO

    return ((record.id, str(record.seq)) for record in SeqIO.parse(Finite(text), format))


def _nexus_records(text: str) -> Iterator[tuple[str, str]]:
    """SeqIO cannot give a matrix of characters. In one, a character with several states is taken for unobserved."""
    from Bio.Nexus.Nexus import Nexus

    nexus = Nexus(Finite(text))
    marks = str.maketrans({nexus.missing: "?", nexus.gap: "-"} if nexus.datatype == "standard" else {})
    for name in nexus.taxlabels if nexus.matrix else ():
        yield name, SEVERAL_STATES.sub("?", str(nexus.matrix[name])).translate(marks)


def _phylip_records(text: str) -> list[tuple[str, str]]:
    """In the layout that gives the stated length. A wrong one may parse, and take residues for a part of each name."""
    length = int(text.split(maxsplit=2)[1])
    for layout in PHYLIP_LAYOUTS:
        with suppress(ValueError):
            records = list(_parsed(text, layout))
            if all(len(body) == length for _, body in records):
                return records
    raise ValueError(f"its records do not all have the {length:,} residues that its first line states")

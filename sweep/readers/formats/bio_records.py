"""FASTQ, GenBank, EMBL and alignments, parsed by Biopython."""

import io
import warnings

import numpy as np

from models.errors import SweepError
from sweep.readers.formats.fasta import residue_stream
from sweep.readers.reading import Reading
from sweep.readers.stream import Stream
from sweep.readers.text import Origin

BIOPYTHON_NAMES = {"phylip": "phylip-relaxed"}  # whose names may be of any length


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
    format = str(reading.format)
    with warnings.catch_warnings(record=True) as complaints:
        warnings.simplefilter("always")
        try:
            names, bodies = _records(text.strip() + "\n", format)
        except MemoryError:
            raise
        except Exception as error:  # the parsers raise many kinds, assertions too
            fault = " ".join(str(error).split())[:200] or "it ends early or breaks the layout"
            raise SweepError(f"this is not valid {format} ({fault}); correct it, or give another --format") from None
    stream = residue_stream("\n".join(bodies), np.arange(len(bodies) or 1), names or None, reading)
    # Most complaints are about annotations, which are not read.
    faults = [" ".join(str(each.message).split()) for each in complaints if "sequence" in str(each.message)]
    notes = tuple(f"Biopython says: {fault[:200]}" for fault in faults[:1])
    return stream._replace(origin=Origin(stream.cuts, "sequence"), notes=notes)


def _records(text: str, format: str) -> tuple[list[str], list[str]]:
    from Bio import SeqIO
    from Bio.SeqIO.QualityIO import FastqGeneralIterator

    if format == "fastq":  # several times as fast, as it leaves the qualities alone
        reads = FastqGeneralIterator(io.StringIO(text))
        pairs = ((title.partition(" ")[0], body) for title, body, _ in reads)
    else:
        records = SeqIO.parse(Finite(text), BIOPYTHON_NAMES.get(format, format))
        pairs = ((record.id, str(record.seq)) for record in records)
    names, bodies = list[str](), list[str]()
    for name, body in pairs:
        names.append(name or str(len(names) + 1))
        bodies.append(body)
    return names, bodies

"""A decoded path as runs of one state: in the positions of `decode`'s table, and as BED."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from models.arrays import Integers
from models.errors import SweepError
from sweep.readers.reading import RESIDUES
from sweep.readers.text import Text
from sweep.tables.decoded import Columns, Decoding, Labelled, sequence_column, state_columns
from sweep.wording import counted

# What each column cannot hold. BED is ASCII, and a spreadsheet runs a cell that opens like a formula. Many readers also
# split the first column at a blank, and skip, in silence, a line that opens like a header.
IN_NO_NAME = r"""[^ -~]|^["=@ ]|^[+-](?!\d*$)"""
NOT_BED = {
    "chrom": re.compile(rf"{IN_NO_NAME}| |^(?=[#>!]|track|browser|visibility|chrom$).", re.IGNORECASE),
    "name": re.compile(IN_NO_NAME),
}


class Runs(NamedTuple):
    sequences: Integers  # indices into the user's own sequences
    starts: Integers  # from 0
    ends: Integers  # exclusive
    states: Integers


class Bed(NamedTuple):
    columns: Columns
    notes: tuple[str, ...]


def _runs(decoding: Decoding) -> Runs:
    """A run also ends wherever the model starts afresh, so none spans a break."""
    states, bounds = decoding.states, decoding.text.unbroken.bounds
    opens = np.append(True, states[1:] != states[:-1])
    opens[decoding.encoded.corpus.bounds[:-1]] = True
    firsts, positions = np.flatnonzero(opens), decoding.encoded.positions(decoding.text)
    starts, lasts = positions[firsts], positions[np.append(firsts[1:], len(states)) - 1]
    sequences = np.searchsorted(bounds, starts, side="right") - 1
    return Runs(sequences, starts - bounds[sequences], lasts + 1 - bounds[sequences], states[firsts])


def segments_of(decoding: Decoding) -> Columns:
    """A row for each run, from its first position to its last."""
    runs = _runs(decoding)
    places: Columns = {
        "sequence": sequence_column(decoding.text, runs.sequences),
        "start": runs.starts + 1,
        "end": runs.ends,
    }
    return places | state_columns(runs.states, decoding.names)


def bed_of(decoding: Decoding) -> Bed:
    """BED's first four columns. The name is the state's, or else its number."""
    _check_fits_bed(decoding.text)
    runs = _runs(decoding)
    chrom = sequence_column(decoding.text, runs.sequences)
    name = Labelled(list(decoding.names), runs.states) if decoding.names else runs.states
    columns: Columns = {"chrom": chrom, "start": runs.starts, "end": runs.ends, "name": name}
    changed: dict[str, str] = {}
    for key, column in columns.items():
        if isinstance(column, Labelled):
            labels = [_encoded(label, key) for label in column.labels]
            columns[key] = Labelled(labels, column.codes)
            changed |= {old: new for old, new in zip(column.labels, labels, strict=True) if old != new}
    if not changed:
        return Bed(columns, ())
    old, new = next(iter(changed.items()))
    note = f"percent-encoded {counted(len(changed), 'name')} that BED cannot hold: {old!r} is written {new}"
    return Bed(columns, (note,))


def _check_fits_bed(text: Text) -> None:
    if text.reading.glyphs and text.reading.format in RESIDUES:
        raise SweepError("--bed counts single residues, and --glyphs joins them; use --segments, which counts symbols")
    for name, count in Counter(_encoded(name, "chrom") for name in text.sequence_names or ()).most_common(1):
        if count > 1:
            raise SweepError(f"{count:,} sequences are named {name}, and BED would take them for one; rename them")


def _encoded(name: str, column: str) -> str:
    return NOT_BED[column].sub(lambda found: "".join(f"%{byte:02X}" for byte in found[0].encode()), name)

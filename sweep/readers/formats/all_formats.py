"""The table of formats: each one's reader, and how a file of it is recognised."""

import re
from collections.abc import Callable
from typing import NamedTuple

from sweep.readers.formats.bio_records import read_records
from sweep.readers.formats.fasta import read_fasta
from sweep.readers.formats.ivtff import read_ivtff
from sweep.readers.formats.ivtff_lines import HEADER
from sweep.readers.formats.lists import read_chars, read_tokens
from sweep.readers.formats.prose import read_prose
from sweep.readers.formats.table import read_table
from sweep.readers.reading import Reading
from sweep.readers.stream import Stream

GLANCE = 20_000  # characters in which a signature must end
RESIDUE_LINE = r"[ \t\d]*(?:[A-Za-z*.?-]{10} )*[A-Za-z*.?-]+[ \t\d]*(?:\n|\Z)"


class Format(NamedTuple):
    read: Callable[[str, Reading], Stream]
    suffixes: str = ""
    signature: str | None = None  # how a file opens, after any blanks


READERS = {
    "text": Format(read_prose),
    "ivtff": Format(read_ivtff, "", rf"{HEADER}|(?:(?:#|<f\w+>).*\n\s*+)*+<f\w+\.\d+\w?,\W[A-Z]"),
    "chars": Format(read_chars),
    "tokens": Format(read_tokens),
    "table": Format(read_table, ".csv .tsv .tab"),
    "stockholm": Format(read_records, ".sto .stk .stockholm", r"# STOCKHOLM"),
    "nexus": Format(read_records, ".nex .nexus .nxs", r"(?i:#NEXUS)"),
    "fastq": Format(read_records, ".fastq .fq", r"@.*\n(?:(?:[A-Za-z.]*\n)++\+|[A-Za-z]{1000})"),
    "genbank": Format(
        read_records, ".gb .gbk .gbff .genbank", r"LOCUS {2,}\S+.* (?:bp|aa)\b|\S+ +Genetic Sequence Data Bank"
    ),
    "swiss": Format(read_records, "", r"ID {3}\S+ +(?:Reviewed|Unreviewed);"),
    "embl": Format(read_records, ".embl", r"ID {3}\S+.* (?:BP|AA)\."),
    "clustal": Format(read_records, ".aln .clustal .clw", r"CLUSTAL\b|(?:MUSCLE|PROBCONS|Kalign) .*alignment"),
    "phylip": Format(read_records, ".phy .phylip", r"\d+[ \t]+\d+[ \t]*\n\s*\S+[ \t]+[A-Za-z?*-]{10}"),
    "msf": Format(read_records, ".msf", r"!![AN]A_MULTIPLE_ALIGNMENT|PileUp\b"),
    "pir": Format(read_records, ".pir .ali", r">(?:[PF]1|D[1LC]|R[LC]|N[13]|XX);"),
    "fasta": Format(
        read_fasta,
        ".fa .fasta .fas .fna .faa .ffn .frn .fsa .mfa .afa .pep",
        rf"(?:[;#].*\n\s*+)*+(?:[^>\n].*\n\s*+){{0,3}}?>.*\n\s*+(?:;.*\n)*+{RESIDUE_LINE}",
    ),
}


def evident_format(content: str, suffix: str = "") -> str | None:
    """The format that a file's opening or else its suffix shows."""
    opening = content[:GLANCE].lstrip()
    signed = (name for name, format in READERS.items() if format.signature and re.match(format.signature, opening))
    named = (name for name, format in READERS.items() if suffix in format.suffixes.split())
    return next(signed, None) or next(named, None)

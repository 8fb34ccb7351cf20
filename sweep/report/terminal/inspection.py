"""What `inspect` tells of a text."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from models.order.entropy import Entropies, entropies
from models.scores import baselines
from sweep.readers.text import Text
from sweep.report.glyphs import GAP, glyph, glyphs
from sweep.report.table import Table, numbers, words
from sweep.report.terminal.console import out
from sweep.report.terminal.tables import print_table
from sweep.wording import counted

FIRST_SYMBOLS = 56
MOST_SYMBOLS = 60  # of the alphabet, in the terminal
ALPHABET_COLUMNS = 3
INTRODUCED = 5  # texts, and notes


def introduction(texts: Sequence[Text]) -> list[str]:
    """A line on each text that was read, and on each doubt about that. Of many, the first stand for the rest."""
    lines = [text.summary() for text in texts[: INTRODUCED if len(texts) <= INTRODUCED else 1]]
    if rest := texts[len(lines) :]:
        sizes = sorted(text.corpus.observed for text in rest)
        formats = ", ".join(sorted({str(text.reading.format) for text in rest}))
        lines.append(f"Read {len(rest):,} more ({formats}), of {sizes[0]:,} to {counted(sizes[-1], 'symbol')} each")
    notes = list(dict.fromkeys(f"Note: {note}" for text in texts for note in text.notes))
    if rest and len(notes) > INTRODUCED:
        notes[INTRODUCED:] = [f"There are {len(notes):,} notes in all; inspect gives those on one file"]
    return lines + notes


def facts(text: Text, spaces: str) -> dict[str, Any]:
    """The object that `inspect --json` prints. `counts` and `frequencies` follow the order of `alphabet`."""
    corpus = text.corpus.with_spaces(spaces).without_unused()
    baseline, first = baselines(corpus), corpus.codes[:FIRST_SYMBOLS]
    return {
        "text": text.name,
        "format": text.reading.format,
        "encoding": text.encoding,
        "spaces": spaces,
        "symbols": corpus.observed,
        "unobserved": corpus.unobserved,
        "sequences": corpus.sequences,
        "words": text.corpus.words,
        "alphabet": list(corpus.alphabet),
        "counts": corpus.counts.tolist(),
        "frequencies": corpus.frequencies.tolist(),
        "first_symbols": [None if code == corpus.gap else corpus.alphabet[code] for code in first],
        "left_out": list(text.left_out),
        **entropies(corpus)._asdict(),
        "baseline_log_prob": baseline.log_prob,
        "nominal_log_prob": baseline.nominal_log_prob,
        "baseline_pair_score": baseline.pair_score,
    }


def show(text: Text, spaces: str) -> None:
    found = facts(text, spaces)
    overview = _overview(found, has_words=text.corpus.space is not None)
    print_table(Table(words("", ""), overview))
    out.print()
    print_table(_alphabet(found))
    if (hidden := len(found["alphabet"]) - MOST_SYMBOLS) > 0:
        out.print(f"and {hidden:,} rarer; --json lists them all")


def _overview(found: dict[str, Any], has_words: bool) -> list[tuple[str, str]]:
    first = found["first_symbols"]
    opening = "".join(map(glyph, first)) if all(len(symbol or GAP) == 1 for symbol in first) else glyphs(first)
    pair_score = found["baseline_pair_score"]
    rows = {
        "text": found["text"],
        "format": found["format"],
        "encoding": found["encoding"],
        "spaces": found["spaces"] if has_words else None,
        "symbols": f"{found['symbols']:,}",
        "unobserved": f"{found['unobserved']:,}, shown as {GAP}" if found["unobserved"] else None,
        "alphabet": f"{len(found['alphabet']):,}",
        "words": f"{found['words']:,}" if has_words else None,
        "sequences": f"{found['sequences']:,}",
        "starts": opening + (" …" if found["symbols"] + found["unobserved"] > len(first) else ""),
        "left out": "; ".join(found["left_out"]) or "nothing",
        "entropies": ", ".join(f"{name} {found[name]:.4f}" for name in Entropies._fields if found[name] is not None)
        + " bits",
        "baseline log_prob": f"{found['baseline_log_prob']:.6f} bits a symbol",
        "nominal log_prob": f"{found['nominal_log_prob']:.6f} bits a symbol",
        "baseline pair score": "none, as there are no pairs" if pair_score is None else f"{pair_score:.6f}",
    }
    return [(label, value) for label, value in rows.items() if value is not None]


def _alphabet(found: dict[str, Any]) -> Table[str]:
    """The commonest symbols, running down each column in turn."""
    commonest = np.argsort(-np.array(found["counts"]), kind="stable")[:MOST_SYMBOLS]
    entries = [
        [glyph(found["alphabet"][at]), f"{found['counts'][at]:,}", f"{found['frequencies'][at]:.2%}"]
        for at in commonest
    ]
    is_narrow = len(entries) > 12 and all(len(entry[0]) <= 6 for entry in entries) and out.width >= 80
    columns = ALPHABET_COLUMNS if is_narrow else 1
    height = -(-len(entries) // columns)
    entries += [["", "", ""]] * (height * columns - len(entries))
    rows = [[cell for entry in entries[row::height] for cell in entry] for row in range(height)]
    return Table((words("symbol") + numbers("count", "share")) * columns, rows)

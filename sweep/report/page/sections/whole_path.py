"""The likeliest path of states, along the whole of one sequence or in a row for each of many."""

import base64
import io
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageColor

from models.arrays import Integers
from models.corpus import Corpus
from models.hmm import Hmm
from sweep.report import states
from sweep.report.page.blocks import Block, Dataset, Figure, Note, thinned
from sweep.report.page.charts import tracks
from sweep.report.page.sections.passage import passage
from sweep.report.page.study import Fits
from sweep.report.page.style import label, margin_for, shortened

DECODED = 2e10  # the most places × (states² + 400) that are decoded for one model: a few seconds
POSTERIORS = 25_000_000  # the most places × states that are held at once
ASTRAY = 0.25  # the share of places by which a path may miss the shares of the states
SEGMENTS, WINDOWS, BARS = 500, 120, 2400  # the most that are drawn: exactly, or else in a lane and in all lanes
SHORTEST = 20  # places in a window
ROWS, COLUMNS, PIXELS = 1000, 1000, 300_000  # the most of a picture of many sequences
NUMBERED_ROWS = 40
LASTING = 5  # symbols; where a stay is longer on average, sorting many sequences brings out their kinds
WIDTH, PICTURE_WIDTH = 940, 640  # pixels. A picture loads too late to be drawn again for printing, so it fits paper
ROW_NAME = 18  # letters
HINT = 26  # letters of a state's label
HINTED, HINTED_CHANCE = 3, 0.1  # the most symbols in that label, and how likely each must be
TALLEST_ROW, ROWS_HEIGHT = 22, 480  # pixels, for one sequence and for all


class StatePath(NamedTuple):
    corpus: Corpus  # the whole, or as much as there is time for
    path: Integers
    is_likeliest: bool  # as a whole, and not only at each place

    def caption(self, whole: Corpus) -> str:
        how = (
            "The states are those of the likeliest path."
            if self.is_likeliest
            else "Each place has its likeliest state, since the likeliest whole path misrepresents this model."
        )
        if self.corpus is whole:
            return how
        return f"{how} Only the first {len(self.path):,} of {len(whole):,} places are drawn."


def decoded(model: Hmm, whole: Corpus) -> StatePath:
    """The one likeliest path shuns states that switch often, however much likelier they are in all."""
    from models.inference import posteriors, viterbi

    corpus = whole.head(int(DECODED / (model.size**2 + 400)))
    path = viterbi(model, corpus.codes, corpus.bounds)
    if np.abs(np.bincount(path, minlength=model.size) / len(path) - model.shares).sum() / 2 <= ASTRAY:
        return StatePath(corpus, path, is_likeliest=True)
    corpus = corpus.head(POSTERIORS // model.size)
    return StatePath(corpus, posteriors(model, corpus.codes, corpus.bounds).argmax(axis=1), is_likeliest=False)


def blocks(fits: Fits) -> list[Block]:
    if fits.shown.size == 1:
        return []
    found = decoded(fits.shown, fits.corpus)
    corpus, path, how = found.corpus, found.path, found.caption(fits.corpus)
    is_one = corpus.sequences == 1 or corpus.spaces == "break"  # whose sequences are words
    figure = _lanes(fits, path, how) if is_one else _rows(fits, corpus, path, how)
    segments = states.segments(fits.shown, corpus, fits.names) if found.is_likeliest and corpus is fits.corpus else ""
    return [figure, *([Note(segments)] if segments else []), passage(corpus, path)._replace(states=fits.keys)]


def _labels(fits: Fits) -> list[str]:
    """Each state's name, with a hint of what it is."""
    labels = []
    for name, state in zip(fits.names, states.profiles(fits.shown, fits.corpus.alphabet, label), strict=True):
        common = {code for code, chip in state.emits.items() if chip.fill >= HINTED_CHANCE}
        telling = [chip.label for code, chip in state.enriched.items() if code in common]
        hint = state.composition or " ".join(telling[:HINTED])
        labels.append(shortened(f"{name}: {hint}" if hint else name, HINT))
    return labels


def _across(corpus: Corpus) -> str:
    return "position, without the spaces" if corpus.spaces in ("drop", "break") else "position"


def _lanes(fits: Fits, path: Integers, how: str) -> Figure:
    count, changes = fits.shown.size, np.flatnonzero(np.diff(path)) + 1
    is_exact = len(changes) < SEGMENTS
    windows = np.linspace(0, len(path), min(WINDOWS, BARS // count, len(path) // SHORTEST + 1) + 1).round().astype(int)
    stretches = _stretches(path, np.concatenate([[0], changes, [len(path)]]) if is_exact else windows, count)
    tops, labels = np.zeros(count), _labels(fits)
    np.maximum.at(tops, stretches["lane"], stretches["share"])
    bars = f"A bar is a state's share of about {windows[1]:,} places. A full lane is 100%, or the share at its right."
    return Figure(
        name=f"path-{fits.size.key}",
        title=f"The {fits.size.phrase} along the whole sequence",
        caption=f"{'Each bar is one stay.' if is_exact else bars} {how}",
        chart=tracks.lanes(_across(fits.corpus)),
        data={"stretches": stretches},
        params={
            "labels": labels,
            "colours": fits.colours,
            "places": len(path),
            "tops": np.where(tops, tops, 1).tolist(),
        },
        size=(WIDTH, count * _lane_height(count)),
        margin=margin_for(labels) + 30,
    )


def _lane_height(lanes: int) -> int:
    if lanes <= 4:
        return 30
    return 20 if lanes <= 16 else 14


def _stretches(path: Integers, bounds: Integers, count: int) -> Dataset:
    """Each state's share of each stretch in which it occurs."""
    counts = np.array([np.bincount(part, minlength=count) for part in np.split(path, bounds[1:-1])])
    at, lanes = np.nonzero(counts)
    shares = (counts[at, lanes] / np.diff(bounds)[at]).round(3).clip(0.001)
    columns = {"lane": lanes, "start": bounds[at] + 1, "end": bounds[at + 1], "share": shares}
    return {name: values.tolist() for name, values in columns.items()}


def _rows(fits: Fits, corpus: Corpus, path: Integers, how: str) -> Figure:
    drawn, count = np.array(thinned(range(corpus.sequences), ROWS)), fits.shown.size
    starts, lengths = corpus.bounds[drawn], np.diff(corpus.bounds)[drawn]
    longest = int(lengths.max())
    columns = min(longest, COLUMNS, PIXELS // len(drawn))
    places = ((np.arange(columns) + 0.5) * longest / columns).astype(int)
    cells = np.where(places < lengths[:, None], path.take(starts[:, None] + places, mode="clip"), count)
    mostly = np.array([np.bincount(path[first : first + n]).argmax() for first, n in zip(starts, lengths, strict=True)])
    is_sorted = len(drawn) > NUMBERED_ROWS and LASTING * np.count_nonzero(np.diff(path)) < len(path)
    order = np.lexsort((*cells.T[::-1], mostly)) if is_sorted else np.arange(len(drawn))
    height = max(min(TALLEST_ROW, ROWS_HEIGHT // len(drawn)), 1)
    numbered = set() if is_sorted else set(range(0, len(drawn), _numbering_step(height)))
    caption = f"A row for each of {corpus.sequences:,} sequences."
    if len(drawn) < corpus.sequences:
        caption += f" Only {len(drawn):,} are drawn, evenly spaced."
    if columns < longest:
        caption += f" Of every {longest:,} places, {columns:,} are drawn."
    named = _names(fits, drawn[order].tolist())
    sequences = named | {"length": lengths[order].tolist(), "state": mostly[order].tolist()}
    rows = [shortened(str(name), ROW_NAME) if at in numbered else "" for at, name in enumerate(named["sequence"])]
    return Figure(
        name=f"path-{fits.size.key}",
        title=f"The {fits.size.phrase} along each sequence",
        caption=f"{caption} {how}",
        chart=tracks.rows(
            _across(corpus),
            "sequences, sorted by their main state" if is_sorted else "sequence",
            tuple(fits.colours),
            tuple(named),
        ),
        data={
            "picture": {"url": [picture(cells[order], [*fits.colours, "#ffffff"])]},
            "sequences": sequences,
        },
        params={
            "labels": _labels(fits),
            "places": longest,
            "rows": rows,
        },
        size=(PICTURE_WIDTH, height * len(drawn)),
        margin=margin_for(rows) + 30,
    )


def _names(fits: Fits, sequences: list[int]) -> Dataset:
    """Each one's name or number, and its subject's where several share one."""
    own, subjects = fits.rows
    if len(own or subjects or ()) != fits.corpus.sequences:  # a space mode may have lost some
        own = subjects = None
    named: Dataset = {"sequence": [label(own[at]) if own else at + 1 for at in sequences]}
    if subjects and fits.corpus.subjects is not None:
        named["subject"] = [label(subjects[at]) for at in sequences]
    return named


def _numbering_step(row_height: int) -> int:
    if row_height >= 12:
        return 1
    return 10 if row_height > 1 else 50


def picture(cells: Integers, colours: Sequence[str]) -> str:
    """A PNG with a pixel for each cell, as a data address. A mark for each would take megabytes, and seconds."""
    image, png = Image.fromarray(cells.astype(np.uint8)), io.BytesIO()
    image.putpalette([part for colour in colours for part in ImageColor.getrgb(colour)])
    image.save(png, "PNG")
    return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()

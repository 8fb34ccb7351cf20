"""The likeliest path of states, along the whole of one sequence or in a row for each of many."""

import base64
import io
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageColor

from models.arrays import Integers
from models.corpus import Corpus
from models.hmm import Hmm
from sweep.readers.text import Names
from sweep.report import regimes, states
from sweep.report.glyphs import visible
from sweep.report.page.blocks import Block, Dataset, Figure, Landmark, thinned
from sweep.report.page.charts import tracks
from sweep.report.page.sections.passage import passage
from sweep.report.page.study import Fits
from sweep.report.page.style import margin_for, shortened
from sweep.storage.model import Model

DECODED = 2e10  # the most places × (states² + 400) that are decoded for one model: a few seconds
POSTERIORS = 25_000_000  # the most places × states that are held at once
ASTRAY = 0.25  # the share of places by which a path may miss the shares of the states
SEGMENTS, WINDOWS, BARS = 500, 120, 2400  # the most that are drawn: exactly, or else in a lane and in all lanes
SHORTEST = 20  # places in a window
ROWS, COLUMNS, PIXELS = 1000, 1000, 300_000  # the most of a picture of many sequences
SHORT_ROWS = 10_000  # the most of sequences so short that they fit in those pixels
SEGMENTS_LANDMARK, TABLED_SEGMENTS = "segments", 100
NAMED_ROWS, LONGEST_NAME = 40, 22
LASTING = 5  # symbols; where a stay is longer on average, sorting many sequences brings out their kinds
WIDTH, PICTURE_WIDTH = 940, 640  # pixels. A picture loads too late to be drawn again for printing, so it fits paper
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


class Sequences:
    """Those of a corpus that are drawn. The figures of all its state counts share their names and lengths."""

    def __init__(self, corpus: Corpus, names: Names | None = None) -> None:
        is_lined_up = names and all(len(own) == corpus.sequences for own in names if own)  # a space mode may lose some
        self.corpus, self.names = corpus, names if names and is_lined_up else Names()

    def head(self, corpus: Corpus) -> Sequences:
        """Those of the corpus's first places."""
        if corpus is self.corpus:
            return self
        return Sequences(corpus, Names(*(own and own[: corpus.sequences] for own in self.names)))

    @cached_property
    def drawn(self) -> Integers:
        most = np.clip(PIXELS // np.diff(self.corpus.bounds).max(), ROWS, SHORT_ROWS)
        return np.array(thinned(range(self.corpus.sequences), int(most)))

    @cached_property
    def dataset(self) -> Dataset:
        """The pieces of a sequence that was cut at its gaps are told apart by a number."""
        (own, subjects), drawn = self.names, self.drawn.tolist()
        names, pieces = [], Counter[str]()
        for at in drawn:
            name = visible(own[at]) if own else str(at + 1)
            pieces[name] += 1
            names.append(name if pieces[name] == 1 else f"{name} ({pieces[name]})")
        found: Dataset = {"names": names, "lengths": np.diff(self.corpus.bounds)[drawn].tolist()}
        if subjects and self.corpus.subjects is not None:
            found["subjects"] = [visible(subjects[at]) for at in drawn]
        return found


def decoded(model: Hmm, whole: Corpus, coded: Model | None = None) -> StatePath:
    """The one likeliest path shuns states that switch often, however much likelier they are in all."""
    from models.inference import posteriors, viterbi

    def applied(corpus: Corpus) -> tuple[Hmm, Integers, Integers]:
        return coded.coding.applied(coded.coded, corpus) if coded else (model, corpus.codes, corpus.bounds)

    corpus = whole.head(int(DECODED / (model.size**2 + 400)))
    path = viterbi(*applied(corpus))
    if np.abs(np.bincount(path, minlength=model.size) / len(path) - model.shares).sum() / 2 <= ASTRAY:
        return StatePath(corpus, path, is_likeliest=True)
    corpus = corpus.head(POSTERIORS // model.size)
    return StatePath(corpus, posteriors(*applied(corpus)).argmax(axis=1), is_likeliest=False)


def blocks(fits: Fits, sequences: Sequences) -> list[Block]:
    if fits.shown.size == 1:
        return []
    found = decoded(fits.shown, fits.corpus, fits.coded)
    corpus, path, how = found.corpus, found.path, found.caption(fits.corpus)
    is_one = corpus.sequences == 1 or corpus.spaces == "break"  # whose sequences are words
    drawn: list[Block] = [_lanes(fits, path, how) if is_one else _rows(fits, sequences.head(corpus), path, how)]
    if states.has_segments(fits.shown, fits.corpus):
        drawn = [Landmark(SEGMENTS_LANDMARK, [*drawn, states.segment_table(path, fits.names, TABLED_SEGMENTS)])]
    elif regimes.holds_sequences(fits.shown, fits.size.context, fits.corpus):
        drawn.append(regimes.holdings(path, corpus, fits.names, sequences.names.sequence_names))
    return drawn if corpus.channels else [*drawn, passage(corpus, path)._replace(states=fits.keys)]


def _across(corpus: Corpus) -> str:
    return "position, without the spaces" if corpus.spaces in ("drop", "break") else "position"


def _lanes(fits: Fits, path: Integers, how: str) -> Figure:
    count, changes = fits.shown.size, np.flatnonzero(np.diff(path)) + 1
    is_exact = len(changes) < SEGMENTS
    windows = np.linspace(0, len(path), min(WINDOWS, BARS // count, len(path) // SHORTEST + 1) + 1).round().astype(int)
    stretches = _stretches(path, np.concatenate([[0], changes, [len(path)]]) if is_exact else windows, count)
    tops, labels = np.zeros(count), fits.names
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


def _rows(fits: Fits, sequences: Sequences, path: Integers, how: str) -> Figure:
    corpus, drawn, count = sequences.corpus, sequences.drawn, fits.shown.size
    starts, lengths = corpus.bounds[drawn], np.diff(corpus.bounds)[drawn]
    longest = int(lengths.max())
    columns = min(longest, COLUMNS, PIXELS // len(drawn))
    places = ((np.arange(columns) + 0.5) * longest / columns).astype(int)
    cells = np.where(places < lengths[:, None], path.take(starts[:, None] + places, mode="clip"), count)
    mostly = np.array([np.bincount(path[first : first + n]).argmax() for first, n in zip(starts, lengths, strict=True)])
    is_sorted = len(drawn) > NAMED_ROWS and LASTING * np.count_nonzero(np.diff(path)) < len(path)
    order = np.lexsort((*cells.T[::-1], mostly)) if is_sorted else np.arange(len(drawn))
    height = min(TALLEST_ROW, ROWS_HEIGHT // len(drawn)) * len(drawn) or min(len(drawn), ROWS)
    is_named = len(drawn) <= NAMED_ROWS
    labels = [shortened(name, LONGEST_NAME) for name in sequences.dataset["names"]] if is_named else [""]
    caption = f"A row for each of {corpus.sequences:,} sequences."
    if len(drawn) < corpus.sequences:
        caption += f" Only {len(drawn):,} are drawn, evenly spaced."
    if columns < longest:
        caption += f" Of every {longest:,} places, {columns:,} are drawn, so short stays are missed."
    down = "sequences, sorted by their main state" if is_sorted else "sequence" if is_named else "sequences, in order"
    return Figure(
        name=f"path-{fits.size.key}",
        title=f"The {fits.size.phrase} along each sequence",
        caption=f"{caption} {how}",
        chart=tracks.rows(_across(corpus), down, tuple(fits.colours)),
        data={
            "picture": {"url": [picture(cells[order], [*fits.colours, "#ffffff"])]},
            "sequences": sequences.dataset,
            "order": {"order": order.tolist()},
        },
        params={"labels": fits.names, "colours": fits.colours, "places": longest, "rows": labels},
        size=(PICTURE_WIDTH, height),
        margin=max(margin_for(labels), Figure.margin),
    )


def picture(cells: Integers, colours: Sequence[str]) -> str:
    """A PNG with a pixel for each cell, as a data address. A mark for each would take megabytes, and seconds."""
    image, png = Image.fromarray(cells.astype(np.uint8)), io.BytesIO()
    image.putpalette([part for colour in colours for part in ImageColor.getrgb(colour)])
    image.save(png, "PNG")
    return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()

"""The Python interface, which the commands call too. Each function imports only what it needs, for start-up's sake."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from models.errors import SweepError
from models.fits import Stopping
from sweep import limits
from sweep.readers import source as readers
from sweep.readers.reading import Reading
from sweep.readers.text import Text
from sweep.settings import BAUM_WELCH, METHODS, SPACE_MODES, Names, Numbers, Settings, choice, choices, numbers, whole
from sweep.storage.model import Model

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from sweep.commands.scoring import Score
    from sweep.storage.folder import Results

Folder = str | os.PathLike[str]
ModelSource = Model | Mapping[str, Any] | str | os.PathLike[str]


class ReadingOptions(TypedDict, total=False):
    format: str | None
    encoding: str | None
    lines: bool
    glyphs: Names
    where: Names
    loci: str | None
    transcriber: str | None
    join_doubtful: bool
    column: str | None
    by: str | None


def _reading(options: Mapping[str, Any]) -> Reading:
    for keyword in options.keys() - ReadingOptions.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {keyword!r}")
    return Reading(**options)


def as_model(model: ModelSource) -> Model:
    return (
        model
        if isinstance(model, Model)
        else Model.from_dict(model)
        if isinstance(model, Mapping)
        else Model.load(model)
    )


def read(
    source: object = None,
    name: str | None = None,
    *,
    like: ModelSource | None = None,
    **options: Unpack[ReadingOptions],
) -> Text:
    """The symbols of a path, or of data in memory: a string, tokens, integers, a list of sequences or a pandas column.

    Without a source, the bundled sample. With `like`, options not given are those of that model's own text.
    """
    return readers.read(source, _reading(options), name, as_model(like).reading if like else None)


def read_all(sources: Sequence[object], names: Names | None, options: ReadingOptions) -> list[Text]:
    sources, given = sources or [None], [names] if isinstance(names, str) else list(names or [])
    if given and len(given) != len(sources):
        raise SweepError(f"--name was given {len(given)} times for {len(sources)} texts; give it once for each")
    return [read(source, given[at] if given else None, **options) for at, source in enumerate(sources)]


def fit(
    source: object = None, states: int | None = None, *, method: str = BAUM_WELCH, restarts: int = 16,
    spaces: str | None = None, seed: int = 0, init: ModelSource | None = None,
    iterations: int = Stopping.iterations, tolerance: float = Stopping.tolerance, plain: bool = False,
    population: int | None = None, generations: int | None = None, epochs: int | None = None,
    name: str | None = None, **options: Unpack[ReadingOptions],
) -> Model:  # fmt: skip
    """The best of `restarts` fits, in this process. With `init`, exactly one fit from that model."""
    start = as_model(init) if init else None
    spaces = choice("--spaces", spaces or (start.spaces if start else "symbol"), SPACE_MODES)
    if start:
        start = start.without_spaces() if spaces in ("drop", "break") else start
        own = start.hmm.size - (spaces == "state")
        if states not in (None, own):
            raise SweepError(
                f"--states is {states}, and in {spaces} mode the given model has {own}; leave --states out"
            )
        states, restarts = own, 1
    if states is None:
        raise SweepError("give the number of hidden states with --states, or a model to continue with --init")
    cell = (whole("--states", states, 1, limits.STATES),), restarts, (choice("--method", method, METHODS),), (spaces,)
    settings = Settings(
        *cell, seed, Stopping(iterations, tolerance, plain), population, generations, epochs, refine=False
    )
    text = read(source, name, like=start, **options)
    from sweep.commands import fitting

    return fitting.fit(text, settings, start)


def run(
    *sources: object, states: Numbers = "2..10", restarts: int = 50, methods: Names = "ga,baum-welch",
    spaces: Names = "symbol", orders: Numbers | None = None, seed: int = 0, out: Folder = "results",
    iterations: int = Stopping.iterations, tolerance: float = Stopping.tolerance, plain: bool = False,
    population: int | None = None, generations: int | None = None, epochs: int | None = None,
    refine: bool = True, report: bool = True, progress: bool = False,
    address: str | None = None, cpus: int | None = None, wait: float = 900,
    name: Names | None = None, **options: Unpack[ReadingOptions],
) -> Results:  # fmt: skip
    """Sweep each source into the folder `out`, on Ray. The same call again resumes, and a wider one extends."""
    settings = Settings(
        numbers("--states", states, 1, limits.STATES), restarts, choices("--methods", methods, METHODS),
        choices("--spaces", spaces, SPACE_MODES), seed, Stopping(iterations, tolerance, plain),
        population, generations, epochs, _orders(orders), refine,
    )  # fmt: skip
    texts = read_all(sources, name, options)
    from sweep.commands import sweeping
    from sweep.report.terminal.progress import Progress
    from sweep.storage.store import Store

    sweeping.sweep(texts, settings, Store(out), sweeping.Where(address, cpus, wait), Progress(progress))
    results = load(out)
    if report:
        results.report()
    return results


def load(folder: Folder = "results") -> Results:
    """The tables and models of a results folder."""
    from sweep.storage.folder import Results

    return Results(folder)


def _orders(given: Numbers | None) -> tuple[int, ...] | None:
    return None if given is None else numbers("--orders", given, 0, limits.ORDER)


def find_orders(
    texts: Sequence[Text], orders: Numbers | None, sizes: Numbers | None, spaces: Names, out: Folder | None
) -> dict[tuple[str, str], dict[str, pa.Table]]:
    """Every table of order and depth, for each text's name and space mode."""
    from sweep.storage import catalog, derived
    from sweep.storage.store import Store
    from sweep.tables import order_tables

    ladder = None if sizes is None else numbers("--sizes", sizes, 1, limits.SEED)
    wanted, modes = _orders(orders), choices("--spaces", spaces, SPACE_MODES)
    corpora = {(text.name, mode): text.corpus.with_spaces(mode) for text in texts for mode in modes}
    order_tables.check_fits_here(order_tables.job_bytes(corpus, wanted) for corpus in corpora.values())
    if out is None:
        return {source: order_tables.tables(source[0], corpus, wanted, ladder) for source, corpus in corpora.items()}
    store, found = Store(out), {}
    with catalog.admitted(store, texts):
        for (name, mode), corpus in corpora.items():
            found[name, mode] = order_tables.tables(
                name, corpus, wanted, ladder, derived.stored_curves(store, name, mode)
            )
            derived.store_order_tables(store, name, {mode: found[name, mode]})
    return found


def orders(
    source: object = None, orders: Numbers | None = None, *, sizes: Numbers | None = None, spaces: Names = "symbol",
    out: Folder | None = None, name: str | None = None, **options: Unpack[ReadingOptions],
) -> pd.DataFrame:  # fmt: skip
    """The `orders` table of a source. With `out`, it is stored there too, beside what was inferred."""
    import pyarrow as pa

    found = find_orders([read(source, name, **options)], orders, sizes, spaces, out)
    return pa.concat_tables(tables["orders"] for tables in found.values()).to_pandas()


def score(
    model: ModelSource, source: object, *, unknown: str | None = None, **options: Unpack[ReadingOptions]
) -> Score:
    """How well a model explains a source. With unknown="skip", symbols that it lacks count as unobserved."""
    from sweep.commands import scoring

    model = as_model(model)
    return scoring.score(model, read(source, like=model, **options), unknown)


def decode(
    model: ModelSource, source: object, *, unknown: str | None = None, posterior: bool = False,
    **options: Unpack[ReadingOptions],
) -> pd.DataFrame:  # fmt: skip
    """A row for each symbol, with its state on the likeliest path and, with `posterior`, each state's probability."""
    import pandas as pd

    from sweep.commands import scoring

    def series(column: Any) -> Any:
        if not isinstance(column, scoring.Labelled):
            return column
        labels = list(dict.fromkeys(column.labels))  # a name repeats where gaps cut its sequence
        codes = column.codes
        if len(labels) < len(column.labels):
            codes = pd.Index(labels).get_indexer(column.labels).take(codes)
        return pd.Categorical.from_codes(codes, labels, validate=False)

    model = as_model(model)
    decoding = scoring.decode(model, read(source, like=model, **options), unknown, posterior)
    frame = pd.DataFrame({name: series(column) for name, column in scoring.columns(decoding).items()}, copy=False)
    frame.attrs["skipped"] = decoding.encoded.skipped
    return frame


def sample(
    model: ModelSource | None = None, length: int = 100, count: int = 1, *, seed: int = 0,
    forbid: str | Iterable[Sequence[str]] | None = None, alphabet: Sequence[str] | None = None,
) -> list[list[str]]:  # fmt: skip
    """Sequences from a model, or drawn uniformly from those that hold no word of `forbid`."""
    from sweep.commands.samples import draw

    drawn = draw(as_model(model) if model else None, length, count, seed, forbid, alphabet)
    return drawn.symbols(slice(None))

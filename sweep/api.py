"""The Python interface, which the commands call too. Each function imports only what it needs, for start-up's sake."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, overload

from models.errors import SweepError
from models.search.methods import BAUM_WELCH
from sweep import limits
from sweep.checks import Names, Numbers, numbers, switch
from sweep.declaring import separated
from sweep.readers import source as readers
from sweep.readers.reading import Reading
from sweep.readers.text import Text
from sweep.settings import Settings, Where
from sweep.storage.model import Model
from sweep.wording import counted

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from sweep.commands.scoring import Score
    from sweep.results import Results

Folder = str | os.PathLike[str]
ModelSource = Model | Mapping[str, Any] | str | os.PathLike[str]
OLD_MODEL_NOTE = "this model is from release 0.1.0, and reads as today's do: blank cells, NA and N are now unobserved"


def as_model(model: ModelSource) -> Model:
    if isinstance(model, Model):
        return model
    return Model.from_dict(model) if isinstance(model, Mapping) else Model.load(model)


def read(source: object = None, name: str | None = None, *, like: ModelSource | None = None, **options: Any) -> Any:
    """The `Text` of a path, or of data in memory: a string, tokens, integers, a list of sequences or a pandas object.

    Without a source, the bundled sample. With `like`, options not given are those of that model's own text. With
    `split`, a list of texts. With `pool`, the source is a list of sources.
    """
    if options.get("split") is not None and not like:
        return _noted(readers.read_texts(source, _reading(options), name), [source])
    return _noted([read_one(source, name, as_model(like) if like else None, options)], [source])[0]


def _reading(options: Mapping[str, Any]) -> Reading:
    return Reading(**separated(options, Reading)[0])


def read_one(source: object, name: str | None, like: Model | None, options: Mapping[str, Any]) -> Text:
    reading = _reading(options)
    if like is None:
        return readers.read(source, reading, name)
    text = readers.read(source, reading, name, like.reading, like.alphabet)
    is_old = "run_id" in like.run and like.run.get("version", "0.1.0") == "0.1.0"  # its model files had no version
    return replace(text, notes=(*text.notes, OLD_MODEL_NOTE)) if is_old and text is not source else text


def read_all(sources: Sequence[object], names: Names | None, options: Mapping[str, Any]) -> list[Text]:
    """The texts of these sources."""
    sources = sources or [None]
    given = [names] if isinstance(names, str) else list(names or [])
    reading = _reading(options)
    texts = 1 if reading.pool else len(sources)
    if given and len(given) != texts:
        counts = f"{counted(len(given), 'time')} for {counted(texts, 'text')}"
        raise SweepError(f"--name was given {counts}; give it once for each")
    _check_conditions_are_shared(sources, reading)
    return readers.read_all(sources, reading, given or [None] * texts)


def _check_conditions_are_shared(sources: Sequence[object], reading: Reading) -> None:
    """One file given twice, with a --where for each, would be read twice as their union."""
    paths = [os.path.abspath(source) for source in sources if isinstance(source, str | os.PathLike)]  # noqa: PTH100
    for key, values in reading.wanted().items():
        if len(values) > 1 and len(set(paths)) < len(paths):
            raise SweepError(f"every --where applies to every file; give the file once, with --split {key}")


def _noted(texts: list[Text], sources: Sequence[object]) -> list[Text]:
    """Warn of what the command line notes, unless the texts were read before."""
    if not all(isinstance(source, Text) for source in sources):
        for note in dict.fromkeys(note for text in texts for note in text.notes):
            warnings.warn(note, stacklevel=3)
    return texts


def fit(
    source: object = None,
    states: int | None = None,
    *,
    method: str = BAUM_WELCH.name,
    init: ModelSource | None = None,
    name: str | None = None,
    progress: bool = False,
    **options: Any,
) -> Model:
    """The best of `restarts` fits, in this process. With `init`, exactly one fit from that model.

    `options` are the reading options, and the settings of `run` that concern one state count.
    """
    from sweep.commands import constraining, fitting
    from sweep.report.terminal.progress import FitProgress

    given, reading = separated(options, Settings, Reading)
    start = as_model(init) if init else None
    given, language = constraining.with_contents(given)
    settings = fitting.settings_for(states, method, given, start)
    [text] = _noted([read_one(source, name, start, reading)], [source])
    typed = ["methods", *given, *([] if states is None else ["states"])]
    settings = constraining.checked(settings, [text], typed)
    asked = text, settings, language, FitProgress(progress)
    with asked[-1]:
        return fitting.fit_from(*asked, start) if start else fitting.fit(*asked)


def run(
    *sources: object,
    out: Folder = "results",
    name: Names | None = None,
    report: bool = True,
    progress: bool = False,
    **options: Any,
) -> Results:
    """Sweep each source into the folder `out`, on Ray. The same call again resumes, and a wider one extends.

    `options` are those of the command: the settings, such as `states` and `restarts`; the reading options; and
    `address`, `cpus` and `wait`.
    """
    from sweep.commands import constraining

    given, where, reading = separated(options, Settings, Where, Reading)
    given, language = constraining.with_contents(given)
    settings, placed = Settings.asked(**given), Where(**where)
    texts = _noted(read_all(sources, name, reading), sources)
    settings = constraining.checked(settings, texts, typed=given)
    from sweep.commands import sweeping
    from sweep.report.terminal.progress import Progress
    from sweep.results import Results
    from sweep.storage.store import Store

    store = Store(out)
    sweeping.sweep(texts, settings, store, placed, Progress(progress), constraining.ngrams_of(language))
    results = Results(store)
    if report:
        results.current_report()
    return results


def load(folder: Folder = "results", wait: float | None = None) -> Results:
    """The tables and models of a results folder. `wait` is in seconds, for a bucket that does not answer."""
    from sweep.results import Results
    from sweep.storage.store import Store

    store = Store(folder)
    if wait is not None:
        store.place.wait = Where(wait=wait).wait
    return Results(store)


def find_orders(
    texts: Sequence[Text], orders: Numbers | None, sizes: Numbers | None, spaces: Names, out: Folder | None
) -> Mapping[tuple[str, str], Mapping[str, pa.Table]]:
    from sweep.commands import ordering
    from sweep.storage.store import Store

    ladder = None if sizes is None else numbers("--sizes", sizes, 1, limits.SEED)
    store = None if out is None else Store(out)
    return ordering.find_orders(texts, Settings.asked(orders=orders, spaces=spaces), ladder, store)


def orders(
    source: object = None,
    orders: Numbers | None = None,
    *,
    sizes: Numbers | None = None,
    spaces: Names = "symbol",
    out: Folder | None = None,
    name: str | None = None,
    **options: Any,
) -> pd.DataFrame:
    """The `orders` table of a source. With `out`, it is stored there too, beside what was inferred."""
    import pyarrow as pa

    texts = _noted(readers.read_texts(source, _reading(options), name), [source])
    found = find_orders(texts, orders, sizes, spaces, out)
    return pa.concat_tables(tables["orders"] for tables in found.values()).to_pandas()


@overload
def score(model: ModelSource, source: object, *, each: Literal[False] = False, **options: Any) -> Score: ...
@overload
def score(model: ModelSource, source: object, *, each: Literal[True], **options: Any) -> pd.DataFrame: ...
def score(
    model: ModelSource, source: object, *, unknown: str | None = None, each: bool = False, **options: Any
) -> Score | pd.DataFrame:
    """How well a model explains a source, or `each` sequence of it.

    With unknown="skip", symbols that the model lacks count as unobserved.
    """
    from sweep.commands import scoring
    from sweep.tables.decoded import frame_of

    model = as_model(model)
    text = read(source, like=model, **options)
    if switch("--each", each):
        return frame_of(*scoring.score_each(model, text, unknown))
    return scoring.score(model, text, unknown)


def decode(
    model: ModelSource,
    source: object,
    *,
    unknown: str | None = None,
    posterior: bool = False,
    segments: bool = False,
    bed: bool = False,
    each: bool = False,
    **options: Any,
) -> pd.DataFrame:
    """A row for each place, with its state on the likeliest path and, with `posterior`, each state's probability.

    With `segments`, a row for each run of one state; with `bed`, the same in BED's columns and coordinates. With
    `each`, a row for each sequence, with each state's share of it.
    """
    from sweep.commands import scoring
    from sweep.tables import decoded
    from sweep.tables.segments import bed_of, segments_of

    scoring.check_one_table(posterior=posterior, segments=segments, bed=bed, each=each)
    model = as_model(model)
    text = read(source, like=model, **options)
    if each:
        return decoded.frame_of(*scoring.decode_each(model, text, unknown))
    decoding = scoring.decode(model, text, unknown, posterior)
    if not (segments or bed):
        return decoded.as_frame(decoding)
    columns, notes = bed_of(decoding) if bed else (segments_of(decoding), ())
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return decoded.frame_of(columns, decoding.encoded.skipped)


def sample(
    model: ModelSource | None = None,
    length: int = 100,
    count: int = 1,
    *,
    seed: int = 0,
    forbid: str | Iterable[Sequence[str]] | None = None,
    alphabet: Sequence[str] | None = None,
) -> list[list[str]] | pd.DataFrame:
    """Sequences from a model, or drawn uniformly from those that hold no word of `forbid`. With channels, a table."""
    from sweep.commands.samples import Drawn, draw
    from sweep.tables.decoded import frame_of

    drawn = draw(as_model(model) if model else None, length, count, seed, forbid, alphabet)
    return drawn.symbols(slice(None)) if isinstance(drawn, Drawn) else frame_of(drawn, 0)

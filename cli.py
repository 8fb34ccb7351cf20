"""The hmmsweep commands: parse, call one function, print. Each imports only what it needs."""

import gc
import json
import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer
from typer import Argument, Option

from models.errors import SweepError
from models.search.methods import BAUM_WELCH, METHODS
from sweep.checks import choice
from sweep.commands import exits, options, shell
from sweep.settings import FIT_RESTARTS, SPACE_MODES, Settings, Where

if TYPE_CHECKING:
    from sweep import Model, Results, Text

YOUNG_OBJECTS = 50_000  # between collections of garbage, which would otherwise take a tenth of a short command
FIND, READ, CLAIM, USE = "Find models", "Read the results", "Make a claim", "Use a model"  # headings in `--help`

app = typer.Typer(
    cls=shell.Program,
    help="Find the hidden states, Markov order and grammar depth of a symbol sequence.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)


def say(message: str) -> None:
    from sweep.report.terminal import console

    console.say(message)


def introduce(texts: list[Text]) -> list[Text]:
    from sweep.report.terminal import inspection

    for line in inspection.introduction(texts):
        say(line)
    return texts


def read_texts(paths: list[Path] | None, names: list[str] | None, reading: Any) -> list[Text]:
    from sweep import api

    return introduce(api.read_all(paths or [], names, reading))


def read_text(path: Path | None, reading: Any, like: Model | None = None, name: str | None = None) -> Text:
    from sweep import api

    return introduce([api.read_one(path, name, like, reading)])[0]


def give_model(model: Model, out: str | None, as_json: bool, text: Text | None = None) -> None:
    from sweep.report.terminal import model_view

    saved = out and model.save(out)
    if as_json:
        print(json.dumps(model.as_dict()))
    else:
        model_view.show_model(model, *((text.corpus.with_spaces(model.spaces), text.names[0]) if text else ()))
    if saved:
        say(f"The model is in {saved}")


def give_summary(results: Results, texts: list[str], as_json: bool, **view: Any) -> None:
    from sweep.report.terminal import summary

    if as_json:
        print(json.dumps(summary.facts(results, texts)))
    else:
        summary.show(results, texts, **view)


def say_where(results: Results, report: bool) -> None:
    say(f"The tables are in {results.folder}" + (f", and the report is {results.current_report()}" if report else ""))


def give_claim(folder: str, command: str, report: bool, as_json: bool, **asked: Any) -> None:
    from sweep import api
    from sweep.report.terminal import claims

    results = api.load(folder, asked.get("wait", Where.wait))
    rows = getattr(results, command)(**asked, report=False, progress=True)
    (claims.print_json if as_json else claims.show)(results, rows["text"][0], set(rows["claim"]))
    say_where(results, report)


@app.command(rich_help_panel=FIND)
@options.declared_by(Where, "placed")
@options.reads_text
@options.declared_by(Settings, "settings", without=("auto_restarts",))
def sweep(
    texts: options.TextFiles = None,
    out: options.OutFolder = "results",
    name: options.Names = None,
    report: options.Report = True,
    as_json: options.Json = False,
    *,
    settings: Any,
    placed: Any,
    reading: Any,
) -> None:
    """Fit many models for each state count, and say which to believe."""
    from sweep import api

    read = read_texts(texts, name, reading)
    results = api.run(*read, **settings, **placed, out=out, report=False, progress=True)
    give_summary(results, [text.name for text in read], as_json, introduced=True)
    say_where(results, report)


@app.command(rich_help_panel=FIND)
@options.declared_by(Where, "placed")
@options.declared_by(Settings, "settings", without=("language", "auto_restarts"), defaults=False)
def extend(
    folder: options.Results = "results",
    text: options.SomeTexts = None,
    out: Annotated[str | None, Option(metavar="FOLDER", help="Where the results go. Default: RESULTS.")] = None,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="A new name, as another --structure needs.")
    ] = None,
    report: options.Report = True,
    as_json: options.Json = False,
    *,
    settings: Any,
    placed: Any,
) -> None:
    """Finish or widen a stored sweep. An option that is not given stays as it was."""
    from sweep import api

    stored = api.load(folder, placed.get("wait", Where.wait))
    results = stored.extend(text, **settings, **placed, out=out, name=name, report=False, progress=True)
    give_summary(results, [name.strip()] if name else stored.named(text), as_json)
    say_where(results, report)


@app.command(rich_help_panel=FIND)
@options.reads_text
@options.declared_by(
    Settings, "settings", without=("states", "restarts", "methods", "spaces", "orders", "folds", "auto_restarts")
)
def fit(
    text: options.OptionalText = None,
    states: Annotated[int | None, Option(metavar="N", help="The number of hidden states.")] = None,
    method: Annotated[str, Option(metavar="NAME", help=f"One of {', '.join(METHODS)}.")] = BAUM_WELCH.name,
    restarts: Annotated[
        int | None, Option(metavar="N", help=f"Seeds; for ga, islands. Default: {FIT_RESTARTS}.")
    ] = None,
    spaces: options.SpaceMode = None,
    init: Annotated[str | None, Option(metavar="MODEL", help="Make one run, from this model.")] = None,
    out: options.OutModel = None,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="The text's name. Default: its file's stem.")
    ] = None,
    as_json: options.Json = False,
    *,
    settings: Any,
    reading: Any,
) -> None:
    """Fit one state count here, without Ray, and give the best model."""
    from sweep import api
    from sweep.storage.model import check_destination

    if out:
        check_destination(out)
    start = api.as_model(init) if init else None
    read = read_text(text, reading, start, name)
    settings |= {} if restarts is None else {"restarts": restarts}
    model = api.fit(read, states, method=method, spaces=spaces, init=start, progress=True, **settings)
    give_model(model, out, as_json, read)


@app.command(rich_help_panel=FIND)
@options.reads_text
def order(
    texts: options.TextFiles = None,
    orders: options.Orders = None,
    sizes: Annotated[
        str | None,
        Option(
            metavar="RANGE", help="Training sizes, in sequences, or in symbols for one sequence. Default: a ladder."
        ),
    ] = None,
    spaces: options.SpaceModes = "symbol",
    out: options.OutFolder = "results",
    name: options.Names = None,
    *,
    reading: Any,
) -> None:
    """Find the Markov order, the grammar depth and the context tree."""
    from sweep import api
    from sweep.report.terminal.order import show
    from sweep.report.text_scores import TextScores

    found = api.find_orders(read_texts(texts, name, reading), orders, sizes, spaces, out)
    results = api.load(out)
    for (text, mode), tables in found.items():
        show(TextScores(results, text).order_findings(mode, tables))
    say(f"The tables are in {results.folder}")


@app.command(rich_help_panel=FIND)
@options.reads_text
def inspect(
    files: options.TextFiles = None,
    spaces: options.SpaceMode = "symbol",
    as_json: options.Json = False,
    *,
    reading: Any,
) -> None:
    """Show what is read from a text."""
    from sweep.report.terminal import inspection

    mode = choice("--spaces", spaces or "", SPACE_MODES)
    texts = read_texts(files, None, reading)
    if as_json:
        facts = [inspection.facts(each, mode) for each in texts]
        print(json.dumps({"texts": facts} if "split" in reading or len(facts) > 1 else facts[0]))
        return
    for each in texts:
        inspection.show(each, mode)


@app.command(rich_help_panel=READ)
def show(
    folder: options.Results = "results",
    text: options.SomeTexts = None,
    states: Annotated[int | None, Option(metavar="N", help="The count to describe. Default: the recommended.")] = None,
    context: options.Context = None,
    as_json: options.Json = False,
) -> None:
    """Show the summary of a stored sweep."""
    from sweep import api

    if as_json and (states, context) != (None, None):
        raise SweepError("--json has every model; leave --states and --context out, or use export for one model")
    results = api.load(folder)
    give_summary(results, results.named(text), as_json, states=states, context=context)


@app.command(rich_help_panel=READ)
def report(
    folder: options.Results = "results",
    text: options.SomeTexts = None,
    figures: Annotated[str | None, Option(metavar="FORMAT", help="Also write each figure as svg, png or pdf.")] = None,
    only: Annotated[
        list[str] | None, Option(metavar="PATTERN", help="Only the figures so named, as in graph-*-3. May be repeated.")
    ] = None,
) -> None:
    """Write report.html from a results folder."""
    from sweep import api

    results = api.load(folder)
    beside = f", and its figures are in {results.store.place.address('figures')}" if figures else ""
    say(f"The report is {results.report(figures, text, only, progress=True)}{beside}")


@app.command(rich_help_panel=READ)
def export(
    folder: options.Results = "results",
    states: Annotated[int | None, Option(metavar="N", help="The state count. Default: the recommended one.")] = None,
    out: options.OutModel = None,
    text: options.WhichText = None,
    method: Annotated[str | None, Option(metavar="NAME", help="Only models of this method.")] = None,
    spaces: options.SpaceMode = None,
    context: options.Context = None,
    run: Annotated[str | None, Option(metavar="RUN_ID", help="Just this run.")] = None,
    as_json: options.Json = False,
) -> None:
    """Give the best stored model as JSON: in --out, or else on standard output."""
    from sweep import api

    results = api.load(folder)
    model = results.best(states, text=text, method=method, spaces=spaces, context=context, run=run)
    if results.missing(model.text):
        say("This sweep is unfinished, so a better model may be still to come")
    give_model(model, out, as_json or not out)


@app.command(rich_help_panel=CLAIM)
@options.asks_question
def bootstrap(folder: options.Results = "results", text: options.WhichText = None, *, asked: Any) -> None:
    """Give a 95% interval for each number of the best model, and how firmly each symbol keeps its group."""
    give_claim(folder, "bootstrap", text=text, **asked)


@app.command(rich_help_panel=CLAIM)
@options.asks_question
def surrogates(
    folder: options.Results = "results",
    text: options.WhichText = None,
    against: Annotated[str | None, Option(metavar="NULLS", help="Any of shuffle, chain, fewer. Default: all.")] = None,
    order: Annotated[
        int | None, Option(metavar="K", help="The chain's. Default: the best chain's, and at least the context.")
    ] = None,
    *,
    asked: Any,
) -> None:
    """Test the fit against shuffled text, a Markov chain's, and that of one state fewer."""
    give_claim(folder, "surrogates", text=text, against=against, order=order, **asked)


@app.command(rich_help_panel=CLAIM)
@options.asks_question
def compare(
    folder: options.Results = "results",
    text: Annotated[list[str] | None, Option(metavar="NAME", help="Give it twice, unless there are just two.")] = None,
    unpaired: Annotated[bool, Option("--unpaired", help="Equal names are different subjects.")] = False,
    *,
    asked: Any,
) -> None:
    """Test whether two texts need separate models, and show where they differ."""
    give_claim(folder, "compare", text=text or (), unpaired=unpaired, **asked)


@app.command(rich_help_panel=USE)
@options.reads_text
def score(
    model: options.ModelFile,
    text: options.TextFile,
    unknown: options.Unknown = None,
    each: Annotated[bool, Option("--each", help="Give a table with each sequence's log_prob.")] = False,
    as_json: options.Json = False,
    *,
    reading: Any,
) -> None:
    """Give a model's log_prob and pair scores on a text."""
    from sweep import api
    from sweep.commands import scoring
    from sweep.report.terminal import scored

    loaded = api.as_model(model)
    read = read_text(text, reading, loaded)
    if each:
        scores = scoring.score_each(loaded, read, unknown)
        shell.end_quietly_if_unread()
        scored.show_each(read.name, *scores, as_json)
    else:
        scored.show(asdict(scoring.score(loaded, read, unknown)), as_json)


@app.command(rich_help_panel=USE)
@options.reads_text
def decode(
    model: options.ModelFile,
    text: options.TextFile,
    unknown: options.Unknown = None,
    posterior: Annotated[bool, Option("--posterior", help="Add each state's probability at each symbol.")] = False,
    segments: Annotated[bool, Option("--segments", help="Give a row for each run of one state.")] = False,
    bed: Annotated[bool, Option("--bed", help="Give the runs of one state as BED.")] = False,
    each: Annotated[bool, Option("--each", help="Give a row for each sequence, with each state's share.")] = False,
    *,
    reading: Any,
) -> None:
    """Give the state of every symbol: in colour on a terminal, and as a table when piped."""
    from sweep import api
    from sweep.commands import scoring
    from sweep.report.terminal import paths, scored

    scoring.check_one_table(posterior=posterior, segments=segments, bed=bed, each=each)
    loaded = api.as_model(model)
    read = read_text(text, reading, loaded)
    if each:
        shares = scoring.decode_each(loaded, read, unknown)
        shell.end_quietly_if_unread()
        return scored.show_each(read.name, *shares, as_json=False)
    decoding = scoring.decode(loaded, read, unknown, posterior)
    scored.say_skipped(decoding.encoded.skipped)
    shell.end_quietly_if_unread()
    if bed:
        paths.write_bed(decoding)
    elif segments:
        paths.show_segments(decoding)
    else:
        paths.show(decoding, loaded.hmm.size)


@app.command(rich_help_panel=USE)
def sample(
    model: Annotated[str | None, Argument(metavar="MODEL", help="A JSON file.")] = None,
    length: Annotated[int, Option(metavar="N", help="Symbols in each sequence.")] = 100,
    count: Annotated[int, Option(metavar="N", help="Sequences, one on each line.")] = 1,
    seed: options.Seed = 0,
    forbid: Annotated[
        str | None, Option(metavar="WORDS", help="Draw uniformly from the strings without these, as in 0000,1111.")
    ] = None,
    alphabet: Annotated[
        str | None, Option(metavar="SYMBOLS", help="As in 01, or up,down. Default: those in --forbid.")
    ] = None,
) -> None:
    """Make sequences from a model, or from a grammar of forbidden words."""
    from sweep import api
    from sweep.commands import samples
    from sweep.report.glyphs import visible
    from sweep.report.terminal.columns import write_tsv

    drawn = samples.draw(api.as_model(model) if model else None, length, count, seed, forbid, alphabet)
    shell.end_quietly_if_unread()
    if not isinstance(drawn, samples.Drawn):
        return write_tsv(drawn)
    for lines in drawn.lines():
        print("\n".join(map(visible, lines) if sys.stdout.isatty() else lines))


def run_command() -> int:
    return exits.status_of(app)


def main() -> NoReturn:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the cores are for the actors
    gc.set_threshold(YOUNG_OBJECTS)
    shell.interrupt_on_signals()
    for command in app.registered_commands:
        command.cls = shell.Command
        command.callback = command.callback and shell.checked(command.callback)
    shell.guard_output()
    shell.never_fall_silent()
    os._exit(run_command())  # all is written: tearing down Numba, Arrow and Ray would only keep the user waiting


if __name__ == "__main__":
    main()

"""The command line's options, each declared once. Nothing heavy is imported here, so that `--help` stays quick."""

import functools
import inspect
from collections.abc import Callable, Collection
from dataclasses import Field, fields
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from sweep.declaring import flag
from sweep.readers.reading import Reading
from sweep.settings import Question, Settings, Where

TextFile = Annotated[Path, Argument(metavar="TEXT", help="A file, or - for standard input.", readable=False)]
OptionalText = Annotated[
    Path | None,
    Argument(metavar="TEXT", help="A file, or - for standard input. Default: the bundled sample.", readable=False),
]
TextFiles = Annotated[
    list[Path] | None,
    Argument(metavar="TEXT", help="Files, or - for standard input. Default: the bundled sample.", readable=False),
]
ModelFile = Annotated[str, Argument(metavar="MODEL", help="A JSON file, as fit --out and export write.")]
Results = Annotated[str, Argument(metavar="RESULTS", help="A results folder, here or at s3://… or gs://….")]

Seed = Annotated[int, Option(metavar="N", help="The same seed gives the same result.")]
SpaceMode = Annotated[str | None, Option(metavar="MODE", help="symbol, state, drop or break.")]
SpaceModes = Annotated[str, Option(metavar="MODES", help="Any of symbol, state, drop and break, with commas.")]
Orders = Annotated[
    str | None,
    Option(metavar="RANGE", help="Markov orders and grammar depths. Default: 0..6, or fewer for short sequences."),
]
Context = Annotated[int | None, Option(metavar="K", help="Only a model with this context.")]
OutFolder = Annotated[str, Option(metavar="FOLDER", help="Where the results go: a folder, s3://… or gs://….")]
OutModel = Annotated[str | None, Option(metavar="MODEL", help="Write the model to this JSON file.")]
Names = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="The text's name in the results, once for each text. Default: its file's stem."),
]
WhichText = Annotated[str | None, Option(metavar="NAME", help="Which text, where there are several.")]
Report = Annotated[bool, Option(help="Write report.html.")]
SomeTexts = Annotated[list[str] | None, Option(metavar="NAME", help="Only this text. It may be repeated.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object, and nothing else.")]
Unknown = Annotated[str | None, Option(metavar="skip", help="Pass over symbols that the model lacks, as unobserved.")]

type Command = Callable[..., None]
TOPICS: dict[type, str] = {Reading: "Reading", Settings: "Search", Where: "Cluster"}  # headings in `--help`


def _group(group: str, *options: inspect.Parameter) -> Callable[[Command], Command]:
    """A decorator that gives a command these options, and hands it those that were given as one dict named `group`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gathering(**given: Any) -> None:
            values = {option.name: given.pop(option.name) for option in options}
            gathered = {name: value for name, value in values.items() if value is not None}
            command(**given, **{group: gathered})

        own = [each for each in inspect.signature(command).parameters.values() if each.name != group]
        gathering.__signature__ = inspect.Signature([*own, *options])  # type: ignore[attr-defined]
        gathering.__annotations__ = {each.name: each.annotation for each in [*own, *options]}
        return gathering

    return decorate


def declared_by(
    options: type, group: str, without: Collection[str] = (), defaults: bool = True
) -> Callable[[Command], Command]:
    """A decorator that gives a command the options that a dataclass declares. Their help may omit the `defaults`."""
    return _group(group, *_parameters(options, without, defaults))


def _parameters(options: type, without: Collection[str] = (), defaults: bool = True) -> list[inspect.Parameter]:
    return [_parameter(each, TOPICS.get(options), defaults) for each in fields(options) if each.name not in without]


def _parameter(declared: Field[Any], topic: str | None, with_default: bool) -> inspect.Parameter:
    """Its default is None, so that the command can tell whether it was given. The help names the real one."""
    declaration, name = declared.metadata["declaration"], flag(declared.name)
    if declaration.typed is bool:
        opposite = f"--{name[5:]}" if name.startswith("--no-") else f"--no-{name[2:]}"
        name += f"/{opposite}" if declared.default is not False else ""
    default = (
        f" Default: {declared.default}." if declaration.typed is not bool and declared.default not in (None, ()) else ""
    )
    metavar = declaration.metavar or {int: "N", float: "X"}.get(declaration.typed)
    explained = declaration.help + default if with_default else declaration.help.partition(" Default:")[0]
    option = Option(name, help=explained, metavar=metavar, show_default=False, rich_help_panel=topic)
    annotation = Annotated[declaration.typed | None, option]  # type: ignore[name-defined]
    return inspect.Parameter(declared.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


reads_text = declared_by(Reading, "reading")
asks_question = _group(
    "asked",
    *_parameters(Question),
    *_parameters(Where),
    inspect.Parameter("report", inspect.Parameter.KEYWORD_ONLY, default=True, annotation=Report),
    inspect.Parameter("as_json", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=Json),
)

"""What is in doubt after a sweep, and the command that would settle it."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from models.constraints import Sized
from models.folds import has_enough
from models.search.methods import BAUM_WELCH, METHODS
from sweep import limits
from sweep.report.text_scores import Choice
from sweep.settings import ALWAYS_STATES, AUTO_RESTARTS, AUTO_STATES, Settings
from sweep.storage.folder import StoredResults
from sweep.storage.status import Status
from sweep.tables.schema import Row

SURE_HITS = 3  # with fewer, the best model may well be still unfound
MORE_RESTARTS, MORE_ITERATIONS = 4, 10  # times as many


def notices(status: Status) -> list[str]:
    """What a reader must know of the state of the folder."""
    said = []
    if status.lacks:
        said.append(f"This sweep is unfinished. It lacks {'; '.join(status.lacks)}.")
    if status.lost:
        said.append(f"Repeat the sweep to make again what was lost from the folder: {'; '.join(status.lost)}.")
    if status.abandoned:
        said.append("An earlier sweep was stopped before its end. Its runs are included, and its command resumes it.")
    if len(status.versions) > 1:
        said.append(f"The runs come from {len(status.versions)} versions of hmmsweep; each names its own in `version`.")
    return said


def can_hold_out(choice: Choice) -> bool:
    text_scores = choice.text_scores
    return bool(choice.held_out) or has_enough(
        text_scores.results.corpus(text_scores.text, choice.family),
        (text_scores.settings and text_scores.settings.folds) or Settings.folds,
    )


def may_be_fewer(choice: Choice) -> bool:
    """One state is always tried, as the chain of order 0."""
    return choice.model["states"] == choice.tried[0] > 2


def unconverged(choice: Choice) -> list[Row]:
    """The state counts at which no random restart converged."""
    return [row for row in choice.rows if row["unseen"] is None and row["hits"] is not None and row["restarts"]]


def options(choice: Choice) -> list[str]:
    """Those to give in place of the latest sweep's own. An unfinished sweep needs none, only finishing.

    Nor does a cipher: its key is annealed from random starts too, so a better model would not improve it.
    """
    text_scores, settings = choice.text_scores, choice.text_scores.settings
    if text_scores.missing or not settings or text_scores.is_cipher:
        return []
    found = {} if choice.leader.is_independent else _wider(choice) or _surer(choice)
    is_auto = found.get("states") == "auto"
    if not METHODS[choice.model["method"]].full_model or (is_auto and BAUM_WELCH.name not in settings.methods):
        found["methods"] = ",".join(dict.fromkeys([*settings.methods, BAUM_WELCH.name]))
    lacks_folds = not choice.by_held_out and can_hold_out(choice)
    if lacks_folds or (is_auto and not settings.folds):
        found["folds"] = settings.folds or Settings.folds
    if unconverged(choice):
        found |= _longer(settings)
    if found and choice.model["spaces"] not in settings.spaces:
        found["spaces"] = choice.model["spaces"]
    return [f"--{name} {value}" for name, value in found.items()]


def _wider(choice: Choice) -> dict[str, object]:
    most = choice.tried[-1]
    is_open = choice.model["states"] == most < limits.STATES or may_be_fewer(choice)
    if not is_open or isinstance(choice.text_scores.constraint, Sized):
        return {}
    if may_be_fewer(choice) or most < AUTO_STATES[-1]:
        return {"states": "auto" if can_hold_out(choice) else f"1..{min(2 * most, limits.STATES)}"}
    return {"states": min(2 * most, limits.STATES), "methods": BAUM_WELCH.name, "restarts": AUTO_RESTARTS}


def _surer(choice: Choice) -> dict[str, object]:
    """More restarts, at the recommended count alone. That waits until the fits converge."""
    model = choice.model
    if not METHODS[model["method"]].full_model or model["hits"] >= SURE_HITS or unconverged(choice):
        return {}
    found: dict[str, object] = {"states": model["states"]} if len(choice.tried) > 1 else {}
    if found and model["states"] > ALWAYS_STATES:
        found["methods"] = BAUM_WELCH.name
    return found | {"restarts": min(max(MORE_RESTARTS * model["restarts"], Settings.restarts), limits.RESTARTS)}


def _longer(settings: Settings) -> dict[str, object]:
    iterations = min(max(MORE_ITERATIONS * settings.iterations, Settings.iterations), limits.ITERATIONS)
    return {"iterations": iterations} | ({} if settings.tolerance else {"tolerance": f"{Settings.tolerance:g}"})


def needs_another_folder(advised: Sequence[str]) -> bool:
    """Runs that stop by different rules are not mixed."""
    return any(option.startswith("--iterations") for option in advised)


def command(results: StoredResults, advised: Sequence[str], text: str | None = None) -> str:
    """For a shell. Without `text`, it extends the sweeps of all the folder's texts."""
    words = ["hmmsweep", "extend", _folder(results.folder)]
    if text is not None and len(results.texts) > 1:
        words += ["--text", _quoted(text)]
    elsewhere = ["--out", _folder(results.store.place.sibling("-longer"))] if needs_another_folder(advised) else []
    return " ".join([*words, *advised, *elsewhere])


def report_command(results: StoredResults, text: str) -> str:
    return f"hmmsweep report {_folder(results.folder)} --text {_quoted(text)}"


def _folder(address: Path | str) -> str:
    return _quoted(f"./{address}" if str(address).startswith("-") else str(address))


def _quoted(word: str) -> str:
    """What cannot be printed is spelled as bash and zsh read it."""
    if word.isprintable():
        return shlex.quote(word)
    spelled = (chr(byte) if chr(byte).isalnum() and byte < 128 else f"\\x{byte:02x}" for byte in word.encode())
    return f"$'{''.join(spelled)}'"

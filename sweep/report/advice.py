"""What is in doubt after a sweep, and the command that would settle it."""

import shlex
from collections.abc import Collection, Sequence
from pathlib import Path

from models.constraints import CLUSTERS
from models.folds import has_enough
from models.search.methods import BAUM_WELCH
from sweep import limits
from sweep.report.text_scores import Choice
from sweep.settings import ALWAYS_STATES, AUTO_RESTARTS, AUTO_STATES, Settings
from sweep.storage.folder import StoredResults
from sweep.storage.status import Status
from sweep.tables.schema import Row

NO_KINDS = {"little_data", "unidentified", "observed"}  # with these cautions, clusters would say no more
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
    settings = choice.text_scores.settings
    return bool(choice.held_out) or has_enough(choice.corpus, (settings and settings.folds) or Settings.folds)


def may_be_fewer(choice: Choice) -> bool:
    """One state is always tried, as the chain of order 0."""
    return choice.model["states"] == choice.tried[0] > 2


def unconverged(choice: Choice) -> list[Row]:
    """The state counts at which no random restart converged."""
    return [row for row in choice.rows if row["unseen"] is None and row["hits"] is not None and row["restarts"]]


def options(choice: Choice, cautions: Collection[str]) -> list[str]:
    """Those to give in place of the latest sweep's own, where that could change the answer.

    What the user set by hand stays as it is, and an unfinished sweep needs only finishing.
    """
    text_scores, settings = choice.text_scores, choice.text_scores.settings
    if text_scores.missing or not settings or choice.leader.is_independent:
        return []
    found = _another_model(choice, settings, cautions)
    if not found and not set(cautions) - ({"copies"} if choice.by_held_out else set()):
        found = _wider(choice, settings) or _surer(choice, settings)
    elif not found and may_be_fewer(choice):  # needless states raise cautions of their own
        found = _wider(choice, settings)
    if not choice.by_held_out and settings.folds and not text_scores.is_cipher and can_hold_out(choice):
        found["folds"] = settings.folds
    if unconverged(choice) and (settings.iterations, settings.tolerance) == (Settings.iterations, Settings.tolerance):
        found |= {"iterations": MORE_ITERATIONS * settings.iterations}
    spaces = choice.family if found.keys() & {"context", "structure"} else choice.model["spaces"]
    if found and (
        spaces not in settings.spaces
        or ((spaces != choice.model["spaces"] or "structure" in found) and "state" in settings.spaces)
    ):
        found["spaces"] = spaces
    if found.keys() & {"context", "structure"} and BAUM_WELCH.name not in settings.methods:
        found["methods"] = BAUM_WELCH.name
    if "states" in found and "context" not in found and (choice.model["context"],) != settings.context:
        found["context"] = choice.model["context"]
    return [f"--{name} {_quoted(str(value))}" for name, value in found.items()]


def _another_model(choice: Choice, settings: Settings, cautions: Collection[str]) -> dict[str, object]:
    if choice.probe_leads:
        return {"states": choice.leader.size, "context": choice.leader.context}
    if "outlasting" in cautions and not settings.structure and not NO_KINDS & set(cautions):
        return {"structure": CLUSTERS, "name": f"{choice.text_scores.text}-{CLUSTERS}"}
    return {"context": 1} if "no_repeats" in cautions and not choice.corpus.channels else {}


def _wider(choice: Choice, settings: Settings) -> dict[str, object]:
    most = choice.tried[-1]
    is_open = choice.model["states"] == most < limits.STATES or may_be_fewer(choice)
    if not is_open or len(settings.states) == 1:
        return {}
    if may_be_fewer(choice) or most < AUTO_STATES[-1]:
        can_go_on = choice.by_held_out and settings.folds and BAUM_WELCH.name in settings.methods
        return {"states": "auto" if can_go_on else f"1..{min(2 * most, limits.STATES)}"}
    return {"states": min(2 * most, limits.STATES), "methods": BAUM_WELCH.name, "restarts": AUTO_RESTARTS}


def _surer(choice: Choice, settings: Settings) -> dict[str, object]:
    """More restarts, at the recommended count alone, if that model is the answer and the fits converge."""
    model = choice.model
    is_in_doubt = choice.is_full_model and model["hits"] < SURE_HITS and not unconverged(choice)
    if not is_in_doubt or choice.leader != choice.hidden or settings.restarts != Settings.restarts:
        return {}
    found: dict[str, object] = {"states": model["states"]} if len(choice.tried) > 1 else {}
    if found and model["states"] > ALWAYS_STATES:
        found["methods"] = BAUM_WELCH.name
    return found | {"restarts": max(MORE_RESTARTS * model["restarts"], Settings.restarts)}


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

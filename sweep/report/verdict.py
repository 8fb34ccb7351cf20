"""The one answer of a sweep, in at most five sentences, for the terminal, the page, `--json` and Python alike."""

from collections.abc import Sequence
from dataclasses import dataclass

from models.constraints import LeftRight, Sized
from models.search.methods import METHODS
from sweep.report import advice, ciphers
from sweep.report.names import state_count, states_phrase
from sweep.report.order import listed_patterns, unexplained
from sweep.report.text_scores import Choice, Rival, TextScores
from sweep.settings import AUTO_STATES
from sweep.tables.best import lowest_bic
from sweep.tables.schema import Row
from sweep.wording import capitalised, counted, with_and

NAMED_PATTERNS = 4


@dataclass(frozen=True)
class Verdict:
    """For one text, and the space modes that explain the same symbols. Printed, it is its sentences."""

    text: str
    kind: str  # of the model that predicts best: hidden, chain or tree. The chain of size 0 means no structure
    size: int  # its states, order or depth
    by: str  # held_out, or bic where held-out scores are lacking
    spaces: str  # these three are of the recommended hidden model, which `export` gives
    states: int
    run_id: str
    bic_states: int
    hits: int | None  # of `restarts`, those that reached the recommended model. None for islands
    restarts: int
    forbidden: list[list[str]]  # the patterns whose absence chance cannot explain
    finished: bool
    next: list[str]  # options with which to repeat the sweep, where the answer is in doubt
    command: str | None  # that does so, or that finishes the sweep
    sentences: list[str]

    def __str__(self) -> str:
        return " ".join(self.sentences)


def verdict(choice: Choice) -> Verdict:
    text_scores, model, leader = choice.text_scores, choice.model, choice.leader
    grammars = [row for row in text_scores.rows("grammars", ["spaces", "unexplained"]) if row["spaces"] in choice.modes]
    is_open = not leader.is_independent and not isinstance(text_scores.constraint, Sized)
    forbidden = unexplained(grammars[0]) if grammars and is_open else []
    options = advice.options(choice)
    absent = _forbidden(forbidden, leader)
    if text_scores.is_cipher:
        key = next((row for row in text_scores.rows("keys") if row["spaces"] == model["spaces"]), {})
        sentences = [*ciphers.judgement(key), _count(choice), _next(text_scores, options)]
    else:
        sentences = [_kind(choice), _count(choice), _search(choice), absent, _next(text_scores, options)]
    return Verdict(
        text=text_scores.text,
        kind=leader.kind,
        size=leader.size,
        by="held_out" if choice.by_held_out else "bic",
        spaces=model["spaces"],
        states=model["states"],
        run_id=model["run_id"],
        bic_states=lowest_bic(choice.rows)["states"],
        hits=model["hits"],
        restarts=model["restarts"],
        forbidden=forbidden,
        finished=not text_scores.missing,
        next=options,
        command=advice.command(text_scores.results, options, text_scores.text)
        if options or text_scores.missing
        else None,
        sentences=[capitalised(sentence).removesuffix(".") + "." for sentence in sentences if sentence],
    )


def _phrase(row: Row) -> str:
    return states_phrase(row["states"], row["spaces"])


def _named(rival: Rival) -> str:
    if rival.kind == "hidden":
        return f"a hidden model of {states_phrase(rival.size, rival.spaces)}"
    if rival.kind == "chain":
        return f"a Markov chain of order {rival.size}"
    return f"a context tree (a Markov chain whose order varies, up to {rival.size})"


def _kind(choice: Choice) -> str:
    """Which kind of model predicts best."""
    found = _by_prediction(choice) if choice.by_held_out else _by_bic(choice)
    return f"so far, {found}" if choice.text_scores.missing else found


def _by_prediction(choice: Choice) -> str:
    leader = choice.leader
    if leader.is_independent:
        return "there is no structure to be seen: no model predicts held-out symbols better than their frequencies do"
    kind, others = ("chain", "Markov chain") if leader.kind == "hidden" else ("hidden", "hidden model tried")
    nearest = max((row for row in choice.held_out if row["kind"] == kind), key=lambda row: row["log_prob"])
    lead = leader.held_out - nearest["log_prob"]
    if nearest["tied"] or lead <= 0:
        return f"{_named(leader)} is the simplest model that predicts held-out symbols as well as any {others}"
    return f"{_named(leader)} predicts held-out symbols best, and beats every {others} by {lead:.2g} bits a symbol"


def _by_bic(choice: Choice) -> str:
    leader = choice.leader
    found = "finds no structure" if leader.is_independent else f"ranks {_named(leader)} first"
    if leader.kind == "chain" and not _are_alike(choice.bic_leader, leader):
        found = f"ranks a Markov chain first, and the best has order {leader.size}"
    if not advice.can_hold_out(choice):
        return f"BIC {found}; there are too few symbols to test that by holding some out"
    if choice.held_out or choice.text_scores.missing:
        return f"BIC {found}; not every model has been tested on held-out symbols"
    return f"BIC {found}; no symbols were held out to test that"


def _count(choice: Choice) -> str:
    """How many states, and how far BIC agrees."""
    model, text_scores, named = choice.model, choice.text_scores, _phrase(choice.model)
    if isinstance(text_scores.constraint, Sized):
        given = f"gives the model {named}, and leaves {counted(model['parameters'], 'parameter')} free"
        return f"the language {given}" if text_scores.is_cipher else f"the structure {given}{_bic(choice)}"
    if choice.leader.is_independent:
        return f"one state is enough, and any more describe only noise{_bic(choice)}"
    if model["spaces"] == "state":
        named = f"{counted(model['states'], 'state')} and one more for the space (--spaces state)"
    elif len({row["spaces"] for row in choice.rows}) > 1:
        named += ", with none set aside for the space (--spaces symbol)"
    if isinstance(text_scores.constraint, LeftRight) and model["states"] > 1:
        named += ", which are stages that a sequence passes through in order"
    opening = "use" if choice.leader.kind == "hidden" else "for a hidden model, use"
    return f"{opening} {named}: {_bounds(choice)}{_bic(choice)}"


def _bounds(choice: Choice) -> str:
    if len(choice.tried) == 1:
        return "no other count was tried"
    if choice.model["states"] == choice.tried[-1] >= AUTO_STATES[-1] and choice.by_held_out:
        return "prediction still improves at the most tried, so any smaller model is only a summary"
    if choice.model["states"] == choice.tried[-1]:
        return "that is the most tried, so more may do better still"
    if any(row["held_out"] is None for row in choice.rows if row["spaces"] == choice.model["spaces"]):
        above = "more do not pay for their parameters"
    elif close := choice.close_call:
        above = f"{state_count(close, choice.model['spaces'])} would do nearly as well, and more not clearly better"
    else:
        above = "more do not predict clearly better"
    return f"{above}, and fewer were not tried" if advice.may_be_fewer(choice) else above


def _bic(choice: Choice) -> str:
    """A clause, where BIC is a second opinion."""
    own, first, leader = lowest_bic(choice.rows), choice.bic_leader, choice.leader
    count = "" if own is choice.model or leader.is_independent else f"prefers {_phrase(own)}"
    if not choice.by_held_out:
        return f"; BIC {count}" if count else ""
    if _are_alike(first, leader):
        chain = "also ranks a chain first, but " if count and leader.kind != "hidden" else ""
        return f"; BIC {chain}{count or 'agrees'}"
    if first.kind == "hidden" and not first.is_independent:
        ranks = f"{count}, and ranks that" if count else "ranks that model"
        return f"; BIC {ranks} above every chain"
    kind = "finds no structure" if first.is_independent else f"ranks {_named(first)} first"
    if len(choice.rows) == 1 or leader.is_independent:
        return f"; BIC {kind}"
    return f"; BIC {count}, and {kind}" if count else f"; BIC agrees on the count, but {kind}"


def _are_alike(first: Rival, leader: Rival) -> bool:
    """Whether BIC's first is of the leader's kind, and for a chain of its order. BIC has no score for the tree."""
    if first.is_independent or leader.is_independent:
        return first.is_independent == leader.is_independent
    return first == leader or (first.kind, leader.kind) in [("hidden", "hidden"), ("chain", "tree")]


def _search(choice: Choice) -> str:
    """How sure it is that no model of that size is better."""
    stopped = advice.unconverged(choice)
    clauses = [] if choice.model in stopped or choice.leader.is_independent else [_hits(choice)]
    if stopped:
        counts = with_and([state_count(row["states"], row["spaces"]) for row in stopped])
        clauses.append(f"no random restart converged at {states_phrase(counts, 'symbol')}")
    return "; ".join(clauses)


def _hits(choice: Choice) -> str:
    hits = choice.model["hits"]
    model = "that model" if choice.leader.kind == "hidden" else "that hidden model"
    if not METHODS[choice.model["method"]].full_model:
        model += ", which is fitted only to pairs of symbols"
    if hits is None:
        return f"islands found {model}; they copy each other, so they cannot tell whether a better one exists"
    restarts = counted(choice.model["restarts"], "random restart")
    if hits >= advice.SURE_HITS:
        return f"{hits:,} of {restarts} reached {model}, so it is probably the best of its size"
    if not hits:
        return f"0 of {restarts} reached {model}, which another search found, so a better one of its size may exist"
    return f"{hits} of {restarts} reached {model}, too few to rule out a better one of its size"


def _forbidden(patterns: Sequence[Sequence[str]], leader: Rival) -> str:
    """Chance is that of a shorter chain, which is the wrong measure where hidden states predict better."""
    if not patterns:
        return ""
    verb = "occurs" if len(patterns) == 1 else "occur"
    listed = listed_patterns(patterns, len(patterns), NAMED_PATTERNS)
    doubt = "but may only be rare in these states" if leader.kind == "hidden" else "which chance does not explain"
    return f"{counted(len(patterns), 'pattern')} never {verb}, {doubt}: {listed}"


def _next(text_scores: TextScores, options: Sequence[str]) -> str:
    if text_scores.missing:
        return "next, finish the sweep, which may change this"
    elsewhere = ", in another --out" if advice.needs_another_folder(options) else ""
    return f"next, repeat the sweep with {' '.join(options)}{elsewhere}" if options else ""

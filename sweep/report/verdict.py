"""The one answer of a sweep, in at most three sentences, for the terminal, the page, `--json` and Python alike."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from models.constraints import Clusters, LeftRight, Sized
from sweep.report import advice, ciphers
from sweep.report.cautions import cautions
from sweep.report.names import ModelSize, described, state_count, states_phrase
from sweep.report.order import unexplained
from sweep.report.text_scores import Choice, TextScores
from sweep.settings import AUTO_STATES
from sweep.tables.best import FITTED, lowest_bic
from sweep.wording import capitalised, counted, with_and

PURPOSES = {
    "--context 1": "to allow for a coding in which no symbol follows itself",
    "--structure clusters": "to ask how many kinds of sequence there are",
}


@dataclass(frozen=True)
class Verdict:
    """For one text, and the space modes that explain the same symbols. Printed, it is its sentences."""

    text: str
    kind: str  # of the model that predicts best: hidden, regimes, chain or tree. The chain of size 0 means no structure
    size: int  # its states, order or depth
    context: int  # that of regimes which predict best, or else of the recommended model
    by: str  # held_out, or bic where held-out scores are lacking
    spaces: str  # these three are of the recommended stored model, which `export` gives
    states: int
    run_id: str
    bic_states: int
    hits: int | None  # of `restarts`, those that reached the recommended model. None for islands
    restarts: int
    forbidden: list[list[str]]  # the patterns whose absence chance cannot explain
    cautions: list[str]  # all that hold. The first shapes the sentences
    finished: bool
    next: list[str]  # options with which to repeat the sweep, where that could change the answer
    command: str | None  # that does so, or that finishes the sweep
    sentences: list[str]

    def __str__(self) -> str:
        return " ".join(self.sentences)


def verdict(choice: Choice) -> Verdict:
    text_scores, model, leader = choice.text_scores, choice.model, choice.leader
    raised = cautions(choice)
    options = advice.options(choice, raised)
    if text_scores.is_cipher:
        key = next((row for row in text_scores.rows("keys") if row["spaces"] == model["spaces"]), {})
        sentences = ciphers.judgement(key)
        sentences[2:] = sentences[2:] or [_next(text_scores, options)]
    else:
        sentences = [
            _kind(choice, raised),
            next(iter(raised.values()), "") or _model(choice),
            _next(text_scores, options),
        ]
    is_advised = options or text_scores.missing
    return Verdict(
        text=text_scores.text,
        kind=leader.kind,
        size=leader.size,
        context=leader.context or model["context"],
        by="held_out" if choice.by_held_out else "bic",
        spaces=model["spaces"],
        states=model["states"],
        run_id=model["run_id"],
        bic_states=lowest_bic(choice.rows)["states"],
        hits=model["hits"],
        restarts=model["restarts"],
        forbidden=forbidden(choice),
        cautions=list(raised),
        finished=not text_scores.missing,
        next=options,
        command=advice.command(text_scores.results, options, text_scores.text) if is_advised else None,
        sentences=[capitalised(sentence).removesuffix(".") + "." for sentence in sentences if sentence],
    )


def forbidden(choice: Choice) -> list[list[str]]:
    if choice.leader.is_independent or isinstance(choice.text_scores.constraint, Sized):
        return []
    grammars = choice.text_scores.rows("grammars", ["spaces", "unexplained"])
    grammar = next((row for row in grammars if row["spaces"] in choice.modes), None)
    return unexplained(grammar, choice.corpus) if grammar else []


def _kind(choice: Choice, raised: Collection[str]) -> str:
    """What predicts best."""
    if choice.leader.is_independent and "little_data" in raised:
        symbols = counted(choice.corpus.observed, "symbol")
        found = f"there is too little data to tell: {symbols} show no structure, but could have missed a moderate one"
    else:
        found = _by_prediction(choice) if choice.by_held_out else _by_bic(choice, raised)
    return f"so far, {found}" if choice.text_scores.missing else found


def _by_prediction(choice: Choice) -> str:
    leader, rivals = choice.leader, choice.closest_rivals
    if leader.is_independent:
        return "there is no structure to be seen: no model predicts held-out symbols better than their frequencies do"
    named = described(leader, choice)
    if not rivals:
        return f"{named} predicts held-out steps best; too few have every channel for a comparison with Markov chains"
    leads = {rival: (leader.held_out or 0) - (rival.held_out or 0) for rival in rivals}
    closest, *others = rivals
    if not choice.ties(closest) and leads[closest] > 0:
        margin = f"by {leads[closest]:.2g} bits a symbol over its closest rival"
        return f"{named} predicts held-out symbols best, {margin}, {described(closest, choice)}"
    tie = f"on held-out symbols, {named} ties with {described(closest, choice)}"
    beaten = [rival for rival in others if not choice.ties(rival) and leads[rival] > 0]
    if leader.kind in FITTED or not beaten or not all(rival.kind in FITTED for rival in beaten) or beaten != others:
        return tie
    return f"{tie}, and beats every hidden model tried by {leads[beaten[0]]:.2g} bits a symbol"


def _by_bic(choice: Choice, raised: Collection[str]) -> str:
    leader = choice.leader
    found = "finds no structure" if leader.is_independent else f"ranks {described(leader, choice)} first"
    if leader.kind == "chain" and not leader.is_independent and leader != choice.bic_leader:
        found = f"ranks a Markov chain first, and the best has order {leader.size}"
    if advice.can_hold_out(choice):
        is_partial = choice.held_out or choice.text_scores.missing
        untested = (
            "not every model has been tested on held-out symbols"
            if is_partial
            else "no symbols were held out to test that"
        )
        return f"BIC {found}; {untested}"
    if "copies" in raised:
        return "too few sequences are independent to hold any out, so no kind of model can be called the best"
    return f"BIC {found}; there are too few symbols to test that by holding some out"


def _model(choice: Choice) -> str:
    """Which model to use, and how sure that is."""
    model, constraint, leader = choice.model, choice.text_scores.constraint, choice.leader
    named = ModelSize.of(model).phrase
    if isinstance(constraint, Sized):
        free = counted(model["parameters"], "free parameter")
        return f"the structure gives the model {named} and {free}; {_search(choice)}"
    if leader.is_independent and not choice.by_held_out:
        return "by that measure one state is enough, though it charges for every symbol in every state, however rare"
    if leader.is_independent:
        return "one state is enough, and any more describe only noise"
    if choice.probe_leads:
        lasting = f"those regimes last about {float(f'{leader.stay:.2g}'):,.0f} symbols"
        return f"{lasting}, and were fitted only in the folds; the best stored model has {named} and no context"
    if model["spaces"] == "state":
        named = f"{counted(model['states'], 'state')} and one more for the space (--spaces state)"
    elif len({row["spaces"] for row in choice.rows}) > 1:
        named += ", with none set aside for the space (--spaces symbol)"
    if isinstance(constraint, LeftRight | Clusters) and model["states"] > 1:
        named += f", which are {'clusters of sequences' if isinstance(constraint, Clusters) else 'stages in order'}"
    opening = "use" if leader.kind in FITTED else "for a hidden model, use"
    return f"{opening} {named}: {_bounds(choice)}; {_search(choice)}"


def _bounds(choice: Choice) -> str:
    model = choice.model
    if len(choice.tried) == 1:
        return "no other count was tried"
    if model["states"] == choice.tried[-1] >= AUTO_STATES[-1] and choice.by_held_out:
        return "prediction still improves at the most tried, so any smaller model is only a summary"
    if model["states"] == choice.tried[-1]:
        return "that is the most tried, so more may do better still"
    if any(row["held_out"] is None for row in choice.rows if row["spaces"] == model["spaces"]):
        above = "more do not pay for their parameters"
    elif close := choice.close_call:
        above = f"{state_count(close, model['spaces'])} would do nearly as well, and more not clearly better"
    else:
        above = "more do not predict clearly better"
    return f"{above}, and fewer were not tried" if advice.may_be_fewer(choice) else above


def _search(choice: Choice) -> str:
    """How sure it is that no model of that size is better."""
    stopped = advice.unconverged(choice)
    clauses = [] if choice.model in stopped else [_hits(choice)]
    if stopped:
        counts = with_and(list(dict.fromkeys(state_count(row["states"], row["spaces"]) for row in stopped)))
        clauses.append(f"no random restart converged at {states_phrase(counts, 'symbol')}")
    return ", but ".join(clauses)


def _hits(choice: Choice) -> str:
    hits, model = choice.model["hits"], "that model" if choice.is_full_model else "that fit to pairs of symbols"
    if hits is None:
        return f"islands found {model}, and as they copy each other they cannot tell whether a better one exists"
    restarts = counted(choice.model["restarts"], "random restart")
    if hits >= advice.SURE_HITS:
        return f"{hits:,} of {restarts} reached {model}, so it is probably the best of its size"
    if not hits:
        return f"0 of {restarts} reached {model}, which another search found, so a better one of its size may exist"
    return f"{hits} of {restarts} reached {model}, too few to rule out a better one of its size"


def _next(text_scores: TextScores, options: Sequence[str]) -> str:
    if text_scores.missing:
        return "next, finish the sweep, which may change this"
    elsewhere = ", in another --out" if advice.needs_another_folder(options) else ""
    purpose = next((f" {said}," for option, said in PURPOSES.items() if options and options[0] == option), "")
    return f"next,{purpose} repeat the sweep with {' '.join(options)}{elsewhere}" if options else ""

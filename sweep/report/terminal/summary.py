"""The terminal's view of a stored sweep: the verdict, the states, and the scores behind them."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from itertools import chain
from typing import Any

from models.errors import SweepError
from sweep.report import advice, ciphers, rankings
from sweep.report.cautions import cautions
from sweep.report.claims.stored import StoredClaims
from sweep.report.glyphs import visible
from sweep.report.names import at_context, states_phrase, subject
from sweep.report.order import never_occurring
from sweep.report.table import Table
from sweep.report.terminal import many_texts, model_view, order
from sweep.report.terminal.console import out, print_command, print_sentences, print_title
from sweep.report.terminal.tables import print_table
from sweep.report.text_scores import Choice, TextScores
from sweep.report.verdict import forbidden, verdict
from sweep.storage import catalog
from sweep.storage.folder import StoredResults
from sweep.storage.model import Model
from sweep.tables.best import FITTED, lowest_bic
from sweep.tables.schema import Row

IN_FULL = 4  # of more texts, only their answers are given
PLAIN_STATES = 3  # a larger model is shown beside the broadest division
GROUPED_STATES = 12  # the groups of a larger model would fill the screen


def show(
    results: StoredResults,
    texts: Sequence[str],
    introduced: bool = False,
    states: int | None = None,
    context: int | None = None,
) -> None:
    """The verdicts stand where the eye falls: first, but last on a terminal, where the start scrolls away.

    If the texts have been `introduced`, what was read is not said again. `states` and `context` pick the
    models to describe.
    """
    with results.store.place.steady():
        found = [TextScores(results, text) for text in texts]
        if len(found) > IN_FULL and (states, context) == (None, None):
            many_texts.show(found)
            return
        summaries = [_Summary(text_scores, states, context) for text_scores in found]
        if not introduced:
            print_sentences(*(text_scores.what_was_read for text_scores in found))
        parts = [_Summary.verdicts, _Summary.broadest_states, _Summary.chosen_states, _Summary.scores]
        steps = [[partial(part, summary) for summary in summaries] for part in parts]
        if len(found) > 1:
            steps.insert(1, [partial(many_texts.show_table, found)])
        for step in chain.from_iterable(reversed(steps) if out.is_terminal else steps):
            step()
        out.print()


class _Summary:
    """The parts of one text's."""

    def __init__(self, text_scores: TextScores, states: int | None, context: int | None) -> None:
        self.text_scores = text_scores
        self.results = text_scores.results
        self.text = text_scores.text
        self.states, self.picked = states, [] if (states, context) == (None, None) else text_scores.selection
        for option, value in {"context": context, "states": states}.items():
            stored = sorted({row[option] for row in self.picked})
            if value is not None and value not in stored:
                there = f"it has {', '.join(map(str, stored))}" if stored else "run sweep first"
                raise SweepError(f"{self.text} has no model with --{option} {value}; {there}")
            self.picked = [row for row in self.picked if value in (None, row[option])]
        self.models = self.results.models(self.text, {row["run_id"] for row in text_scores.selection})
        self.orders = self.results.order_tables(self.text)

    def verdicts(self) -> None:
        for choice in self.text_scores.choices:
            found = verdict(choice)
            print_title(f"The verdict on {subject(choice)}")
            print_sentences(*found.sentences)
            if found.command:
                print_command(found.command)
        swept = {spaces for choice in self.text_scores.choices for spaces in choice.modes}
        for spaces, tables in self.orders.items():
            if spaces not in swept:
                order.show(self.text_scores.order_findings(spaces, tables))
        print_sentences(*map(visible, StoredClaims.of(self.results, self.text).sentences()))
        print_sentences(*advice.notices(self.results.status(self.text)))

    def broadest_states(self) -> None:
        if self.picked:
            return
        for choice in self.text_scores.choices:
            is_large = choice.model["states"] > PLAIN_STATES and not choice.leader.is_independent
            if is_large and choice.broadest is not choice.model:
                self._describe(choice, choice.broadest, "the broadest division", explained=False)

    def chosen_states(self) -> None:
        for choice in self.text_scores.choices:
            if self.picked:
                for row in choice.rows:
                    if row in self.picked:
                        self._describe(choice, row, "the best model")
            elif not choice.leader.is_independent:
                what = "the best hidden model" if cautions(choice) else "the hidden model to use"
                self._describe(choice, choice.model, what)

    def _describe(self, choice: Choice, row: Row, what: str, explained: bool = True) -> None:
        model = self.models[row["run_id"]]
        corpus = self.results.corpus(self.text, model.spaces)
        if self.text_scores.is_cipher:
            model_view.show_cipher(model, corpus)
        else:
            title = f"{subject(choice)}, {what}: {states_phrase(model.states, model.spaces)}{at_context(model.context)}"
            names = catalog.stored_names(self.results.store, self.text).sequence_names
            model_view.show_states(model, title, corpus, names, explained)

    def scores(self) -> None:
        for choice in self.text_scores.choices:
            if grouped := self._worth_grouping(choice):
                model_view.show_groups(grouped, f"{subject(choice)}: the groups of symbols at each count")
            print_table(counts := rankings.of_counts(choice))
            if not self.text_scores.is_cipher:
                self._other_kinds(choice, counts)

    def _other_kinds(self, choice: Choice, counts: Table[str]) -> None:
        print_table(rankings.of_kinds(choice))
        explained = (rankings.COLUMNS_EXPLAINED.get(heading.text) for heading in counts.headings)
        out.print(rankings.scores_explained(choice), *filter(None, explained), style="dim")
        print_sentences(*filter(None, [rankings.bic_opinion(choice)]))
        spaces = next((spaces for spaces in choice.modes if spaces in self.orders), None)
        if spaces and (found := self.text_scores.order_findings(spaces, self.orders[spaces])).picks:
            print_table(found.picks_in_all(held_out=choice.order if choice.held_out else None))
            absent = never_occurring(forbidden(choice), has_states=choice.leader.kind in FITTED)
            print_sentences(*filter(None, [found.best_chain(choice.order or 0), absent]))

    def _worth_grouping(self, choice: Choice) -> list[Model]:
        """Beyond the count that the data bear out, the groups are noise."""
        if self.text_scores.is_cipher or not (self.text_scores.is_writing or self.states):
            return []
        most = self.states or 0
        if not choice.leader.is_independent:
            supported = max(choice.model["states"], lowest_bic(choice.rows)["states"])
            most = max(most, min(supported, GROUPED_STATES))
        models = (self.models[row["run_id"]] for row in choice.rows if row["states"] <= most)
        return list(filter(model_view.has_groups, models))


def facts(results: StoredResults, texts: Sequence[str]) -> dict[str, Any]:
    """The object that `--json` prints."""
    with results.store.place.steady():
        found = [TextScores(results, text) for text in texts]
        keys = [_cipher(results, row) for each in found if each.is_cipher for row in each.selection]
        return {
            "out": str(results.folder),
            "texts": list(texts),
            "verdicts": [asdict(verdict(choice)) for each in found for choice in each.choices],
            "selection": [row for each in found for row in each.selection],
            "missing": {each.text: each.missing for each in found},
        } | ({"ciphers": keys} if keys else {})


def _cipher(results: StoredResults, row: Row) -> Row:
    [model] = results.models(row["text"], [row["run_id"]]).values()
    return ciphers.facts(model, results.corpus(row["text"], row["spaces"]))

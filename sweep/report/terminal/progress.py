"""What a person sees while jobs run: a bar with a line of status, or plain lines off a terminal."""

import math
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any

from rich import progress

from models.search.methods import METHODS
from sweep import silence
from sweep.planning.batches import Batch
from sweep.planning.jobs import PAIR_FIT_COST
from sweep.planning.sizing import FIT_STEPS
from sweep.report.glyphs import visible
from sweep.report.names import at_context, states_phrase
from sweep.report.terminal.console import err, say
from sweep.settings import Settings
from sweep.storage.run_index import Entry
from sweep.tables.runs import Cell

LINE_SECONDS = 5
EARLIEST = 0.03  # the part of the work that shows its pace
FOLD_RESTARTS, REFINEMENT_RESTARTS = 8, 25  # what those cost, as restarts
REFINED_RUNS = 6  # that one refinement leaves


class Bar(ABC):
    has_last_word = True  # whether its last status stays, however quick the work was

    def __init__(self, shown: bool) -> None:
        self._shown = shown
        self._began = self._spoke = time.monotonic()
        self._done = self._total = self._stored = 0
        self._has_worked = self._is_over = False
        columns = (
            progress.BarColumn(bar_width=20),
            progress.TimeElapsedColumn(),
            progress.TextColumn("{task.description}", markup=False),
        )
        self._bar = progress.Progress(
            *columns,
            console=err,
            transient=True,
            disable=not (shown and err.is_terminal),
            redirect_stdout=False,
            refresh_per_second=4,
        )
        self._task = self._bar.add_task("")

    def __enter__(self) -> None:
        if not self._bar.disable:
            self.refresh()
            self._bar.start()

    def __exit__(self, kind: object, *_: object) -> None:
        if not self._bar.disable:
            self._bar.stop()
        self._is_over = True
        if kind is None and self._has_worked and self.has_last_word:
            self.say(self._status())

    def say(self, message: str) -> None:
        if self._shown:
            say(message)

    def refresh(self) -> None:
        if not self._bar.disable:
            silence.broken()
            is_past_count = self._done == self._total  # how long the rest takes is not known, so the bar pulses
            self._bar.tasks[0].total = None if is_past_count else self._total
            self._bar.update(self._task, completed=self._done, description=visible(self._status()))
        elif time.monotonic() - self._spoke > LINE_SECONDS:
            self._spoke = time.monotonic()
            self.say(self._status())

    def _work(self) -> tuple[float, float]:
        """What this command has done, and has to do in all."""
        return self._done - self._stored, self._total - self._stored

    def _time_left(self) -> str:
        """At the pace so far, as the end of a status."""
        done, total = self._work()
        if self._is_over or not EARLIEST * total < done < total:
            return ""
        seconds = (time.monotonic() - self._began) * (total / done - 1)
        return f", about {timedelta(seconds=math.ceil(seconds))} left"

    @abstractmethod
    def _status(self) -> str: ...


class ReplicateProgress(Bar):
    def expect(self, wanted: int, missing: int) -> None:
        self._total += wanted
        self._done += wanted - missing
        self._stored = self._done

    def advance(self, replicates: int) -> None:
        self._done += replicates
        self._has_worked = True

    def _status(self) -> str:
        return f"{self._done:,}/{self._total:,} replicates{self._time_left()}"


class FigureProgress(Bar):
    """Texts are read one at a time, so those to come are taken to have as many figures as the last."""

    def expect(self, figures: int, texts_to_come: int) -> None:
        self._total = self._done + figures * (1 + texts_to_come)
        self.refresh()

    def advance(self) -> None:
        self._done += 1
        self.refresh()

    def _status(self) -> str:
        return f"{self._done:,}/{self._total:,} figures{self._time_left()}"


class Progress(Bar):
    """That of a sweep, with the best score so far."""

    def __init__(self, shown: bool) -> None:
        super().__init__(shown)
        self._refined = self._folds = self._all_folds = 0
        self._left = Counter[tuple[object, ...]]()  # for each cell, less its text: the work to do, in restarts
        self._asked = 0.0
        self._best: tuple[float, Cell] | None = None

    def expect(self, settings: Settings, stored: Sequence[Mapping[Cell, Sequence[Entry]]]) -> None:
        """`stored` holds each text's runs from earlier sweeps."""
        asked = set(settings.cells())
        self._total = len(stored) * settings.restarts * len(asked)
        self._done = sum(
            entry.is_restart(settings.restarts)
            for cells in stored
            for cell, entries in cells.items()
            if cell[1:] in asked
            for entry in entries
        )
        each = settings.restarts + REFINEMENT_RESTARTS * settings.refine
        self._left.update(dict.fromkeys(asked, round(len(stored) * each * (1 - self._done / (self._total or 1)))))
        self._asked = self._cost(self._left)

    @staticmethod
    def _cost(restarts: Mapping[Any, int]) -> float:
        return sum(
            max(count, 0) * (states**2 + FIT_STEPS) * (1 if METHODS[method].full_model else PAIR_FIT_COST)
            for (_, method, states, _), count in restarts.items()
        )

    def _work(self) -> tuple[float, float]:
        fold = self._cost(dict.fromkeys(self._left, FOLD_RESTARTS)) / max(len({cell[2] for cell in self._left}), 1)
        total = self._asked + fold * self._all_folds
        return total - self._cost(self._left) - fold * self._folds, total

    def advance(self, batch: Batch) -> None:
        self._done += batch.origins["random"]
        self._total = max(self._total, self._done)  # --states auto adds restarts as it goes
        self._refined += batch.origins["refined"]
        self._left[batch.cell[1:]] -= (
            batch.origins["random"] + batch.origins["refined"] * REFINEMENT_RESTARTS // REFINED_RUNS
        )
        self._has_worked = True
        best = batch.log_prob, batch.cell
        self._best = max(best, self._best or best)

    def count_folds(self, change: int) -> None:
        """In the number of the folds' jobs that have not ended."""
        self._folds += change
        self._all_folds += max(change, 0)

    def _status(self) -> str:
        status = f"{self._done:,}/{self._total:,} restarts" if self._total else "Fitting"
        status += f", {self._refined:,} refined" if self._refined else ""
        status += f", {self._folds:,} held-out fits to go" if self._folds else ""
        status += self._time_left()
        if self._best is None:
            return status
        log_prob, cell = self._best
        size = states_phrase(cell.states, cell.spaces) + at_context(cell.context)
        return f"{status}; best log_prob {log_prob:.5f} ({size})"


class FitProgress(Progress):
    has_last_word = False

"""Small builders that many tests share."""

import hashlib
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pyarrow.parquet as pq

from models.corpus import Corpus
from models.hmm import Hmm

ROOT = Path(__file__).resolve().parents[1]
WHILE_WAITING = re.compile(
    r"^(Still working, after|Fitting\b|0/\d+ restarts).*\n", re.MULTILINE
)  # a busy machine adds these


def corpus_of(*sequences, circular=False):
    """A `?` is an unobserved place."""
    alphabet = tuple(sorted({symbol for sequence in sequences for symbol in sequence} - {"?"}))
    code_of = {symbol: code for code, symbol in enumerate([*alphabet, "?"])}
    codes = np.array([code_of[symbol] for sequence in sequences for symbol in sequence], np.int32)
    return Corpus(alphabet, codes, np.cumsum([0, *map(len, sequences)]), circular)


def spelled(corpus):
    """The inverse of `corpus_of`."""
    letters = np.array([*corpus.alphabet, "?"])[corpus.codes]
    return ["".join(part) for part in np.split(letters, corpus.bounds[1:-1])]


def sequences(text):
    """An unobserved place is a `?`."""
    corpus, symbols = text.corpus, [*text.corpus.alphabet, "?"]
    return [[symbols[code] for code in part] for part in np.split(corpus.codes, corpus.bounds[1:-1])]


def strings(text):
    return ["".join(sequence) for sequence in sequences(text)]


def model_of(alphabet, start, transition, emission):
    return {"alphabet": list(alphabet), "start": start, "transition": transition, "emission": emission}


def random_hmm(size, symbols, rng, concentration=1.0):
    start = rng.dirichlet(np.ones(size))
    transition = rng.dirichlet(np.full(size, concentration), size)
    return Hmm(start, transition, rng.dirichlet(np.full(symbols, concentration), size), start)


def random_words(rng, count, letters="abcde"):
    """Running text in which words repeat and share beginnings."""
    words = ["".join(rng.choice(list(letters), rng.integers(1, 9))) for _ in range(max(count // 3, 1))]
    return "".join(words[index] + " " for index in rng.integers(len(words), size=count))


def command(*arguments):
    return [sys.executable, str(ROOT / "cli.py"), *map(str, arguments)]


def hmmsweep(*arguments, check=True, **options):
    """Run a command as a user would."""
    done = subprocess.run(command(*arguments), capture_output=True, text=True, timeout=300, check=False, **options)
    done.stderr = WHILE_WAITING.sub("", done.stderr)
    assert not check or done.returncode == 0, done.stderr
    return done


@contextmanager
def in_process(interrupt_after=None, rng=None):
    """Sweeps run their jobs here, without Ray. With `rng` they finish in any order. Yields the jobs that have run."""
    done = []

    def execute(schedule, corpora, *_):
        running = []
        while running or len(schedule):
            if len(done) == interrupt_after:
                raise KeyboardInterrupt
            running += iter(schedule.take, None) if rng else [schedule.take()]
            ticket = running.pop(rng.randrange(len(running)) if rng else 0)
            done.append(ticket.job)
            schedule.finish(ticket, ticket.job.run(corpora[ticket.job.source], "here"))
        return []

    with patch("sweep.commands.sweeping.execute", execute):
        yield done


def outcome(folder):
    """A hash of each table, but for what depends on where or when it ran."""
    keys = {"runs": ["run_id"], "migrations": ["text", "spaces", "states", "epoch", "source"]}
    tables = {}
    for table in ("runs", "migrations", "optima", "selection", "held_out", "orders"):
        rows = pq.read_table(f"{folder}/{table}")
        rows = rows.drop_columns([column for column in ("seconds", "node") if column in rows.column_names])
        tables[table] = (
            rows.sort_by([(key, "ascending") for key in keys[table]]) if table in keys else rows
        ).to_pylist()
    return {table: hashlib.sha256(repr(rows).encode()).hexdigest() for table, rows in tables.items()}


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return found

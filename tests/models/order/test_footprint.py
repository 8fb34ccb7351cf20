import tracemalloc

import numpy as np
import pytest

import sweep
from models.corpus import Corpus
from models.errors import SweepError
from models.order import footprint
from sweep import resources
from sweep.tables import order_tables

SYMBOLS = 200_000
LISTS = 8e6  # bytes for the transitions that are spelled out, whatever the text's length
GENEROUS = 2.5  # the most that the estimate may be over the peak, as a factor


def random_corpus(size, length, period=SYMBOLS):
    codes = np.resize(np.random.default_rng(0).integers(size, size=period, dtype=np.int32), SYMBOLS)
    return Corpus(tuple(map(str, range(size))), codes, np.append(np.arange(0, SYMBOLS, length), SYMBOLS))


@pytest.mark.parametrize(
    ("size", "length", "period", "top"),
    [
        (2, SYMBOLS, SYMBOLS, 6),
        (4, SYMBOLS, SYMBOLS, 20),
        (20, 350, SYMBOLS, 6),
        (20, 350, 999, 6),
        (5000, 8, SYMBOLS, 4),
    ],
)
def test_the_estimate_covers_the_real_peak(size, length, period, top, monkeypatch):
    monkeypatch.setattr(footprint, "SAMPLE", SYMBOLS // 10)
    corpus = random_corpus(size, length, period)
    order_tables.tables("t", corpus.head(10), None, None)  # Arrow imports modules when it is first used
    tracemalloc.start()
    order_tables.tables("t", corpus, tuple(range(top + 1)), None)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak - LISTS < footprint.peak_bytes(corpus, top) < GENEROUS * peak


@pytest.mark.parametrize("command", [sweep.orders, sweep.run])
def test_a_text_too_large_for_its_orders_is_refused_before_any_work(command, tmp_path, monkeypatch):
    monkeypatch.setattr(resources, "local_memory", lambda: resources.PROCESS_BYTES + 150 * SYMBOLS)
    monkeypatch.setattr("sweep.execution.driver.Driver.run", lambda *_: pytest.fail("Ray would have started"))
    with pytest.raises(SweepError, match="Markov order"):
        command(random_corpus(20, SYMBOLS).codes, out=tmp_path / "results")
    assert not (tmp_path / "results").exists()


def test_an_order_job_takes_its_room_from_the_other_actors(monkeypatch):
    monkeypatch.setattr(resources, "local_memory", lambda: 10e9)
    assert [resources.embedded_cpus(4, 1e9, jobs) for jobs in ([], [7e9], [7e9, 7e9])] == [4, 3, 1]

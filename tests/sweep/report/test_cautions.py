"""The verdict on data as studies make it. `benchmarks.verdicts` has the rates."""

import re
import shlex

import numpy as np
import pytest
from support import hmmsweep

import sweep
from benchmarks import simulating
from benchmarks.verdicts import KINDS, REQUEST, verdict_on

pytestmark = pytest.mark.usefixtures("without_ray")


def swept(kind, out, **options):
    data = simulating.as_lists(KINDS[kind].draw(np.random.default_rng(1000)))
    return sweep.run(data, out=out, **REQUEST | KINDS[kind].options | options)


@pytest.mark.parametrize(
    ("kind", "caution", "said"),
    [
        ("little_data", "little_data", "There is too little data to tell"),
        ("two_waves", "unidentified", "The data cannot fix a model of 2 states"),
        ("doubled", "copies", "no structure to be seen.* Only 100 of the 200 sequences are independent"),
        ("first_order", "observed", "a Markov chain of order 1 ties.* nothing is hidden"),
        ("gapped_chain", "observed", "a Markov chain of order 1 (ties|predicts)"),
        ("animals", "outlasting", "are mostly kinds of sequence"),
        ("poisson_stays", "timing", "There are 2 kinds of emission"),
        ("drifting", "drift", "come about once each, in order"),
        ("rates_by_wave", "drift", "follow the place in the sequence"),
        ("collapsed", "no_repeats", "no symbol follows itself"),
    ],
)
def test_a_caution_changes_what_the_verdict_says(kind, caution, said):
    found = verdict_on(KINDS[kind], 1000)
    assert caution in found.cautions
    assert len(found.sentences) <= 3
    assert re.search(said, str(found), re.IGNORECASE)
    assert "use " not in found.sentences[1].lower()
    assert not any(option.startswith("--states") for option in found.next)
    assert not [pattern for pattern in found.forbidden if len(set(pattern)) == 1]


def test_a_true_model_gets_no_caution_and_names_its_closest_rival():
    found = verdict_on(KINDS["well_determined"], 1000)
    assert (found.kind, found.states, found.cautions, found.next) == ("hidden", 2, [], [])
    assert "over its closest rival, a Markov chain of order 1" in found.sentences[0]


@pytest.mark.parametrize(
    ("kind", "options", "caution"),
    [
        ("drifting", {"structure": "left-right"}, "drift"),
        ("collapsed", {"context": "0..1"}, "no_repeats"),
        ("first_order", {"structure": {"alphabet": list("abc"), "emission": np.eye(3)}, "states": 3}, "observed"),
    ],
)
def test_no_caution_reports_what_the_user_fixed(kind, options, caution, tmp_path):
    assert caution not in swept(kind, tmp_path, **{"states": "2..4"} | options).verdict().cautions


def test_the_advice_to_try_clusters_can_be_pasted(tmp_path):
    results = swept("animals", tmp_path, states="2..3", restarts=4)
    hmmsweep(*shlex.split(results.verdict().command)[1:], "--no-report")
    found = results.verdict("sequences-clusters")
    assert "clusters" in found.sentences[0]
    assert "outlasting" not in found.cautions


def test_bic_gives_a_chain_its_own_start(tmp_path):
    found = swept("first_order", tmp_path, folds=0).verdict()
    assert (found.by, found.kind, found.size, found.next) == ("bic", "chain", 1, [])


def test_near_copies_decide_no_kind(corpora, tmp_path):
    found = sweep.run(corpora / "ls_orchid.fasta", out=tmp_path, **REQUEST | {"states": 2}).verdict()
    assert "copies" in found.cautions
    assert "predicts held-out symbols best" not in str(found)

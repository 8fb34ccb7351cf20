"""States are described by what they do."""

import re

import numpy as np
import pytest
from support import hmmsweep, model_of

import sweep
from models.hmm import Hmm
from sweep.report import states
from sweep.report.glyphs import glyph
from sweep.report.states import Chip

SHARES = np.array([0.5, 0.5])
RARE_OWNER = Hmm(
    SHARES, np.array([[0.9999, 0.0001], [0.5, 0.5]]), np.array([[0.45, 0.5, 0.05], [0.55, 0.45, 0.0]]), SHARES
)


def test_a_state_is_what_it_emits_and_how_long_it_lasts():
    first, second = states.profiles(RARE_OWNER, "xyq", str.upper)
    assert list(first.emits.items()) == [(1, Chip("Y", "50%", 0.5)), (0, Chip("X", "45%", 0.45))]
    assert first.enriched == {2: Chip("Q", "×2.0"), 1: Chip("Y", "×1.05")}
    assert (first.lasts, first.rate, second.lasts, second.following) == ("10,000", "0.00010", "2.0", {0: "50%"})


@pytest.mark.parametrize(
    ("alphabet", "emission", "name"),
    [
        (["rest", "walk"], [0.9, 0.1], "0: rest"),
        (["rest", "walk"], [0.5, 0.5], "0: rest / walk"),
        (["mild", "moderate", "severe"], [0.15, 0.7, 0.15], "0: moderate …"),
        (" tnsrldm", [0.37, *[0.09] * 7], "0: ␣ t n …"),
        ("012", [0.4, 0.6, 0], "S0: “1” “0”"),
        (["<rare>", "the", "a"], [0.7, 0.2, 0.1], "0: the a <rare>"),
        ("ACGT", [0.15, 0.35, 0.35, 0.15], "0: 70.0% GC"),
        ("ACGT", [0, 0, 1, 0], "0: G"),
    ],
)
def test_a_state_is_named_by_most_of_what_it_emits(alphabet, emission, name):
    model = Hmm(np.ones(1), np.eye(1), np.array([emission]), np.ones(1))
    assert list(map(str, states.state_names(states.profiles(model, alphabet, glyph), alphabet, glyph))) == [name]


def test_a_group_marks_what_is_shared_and_what_the_state_mostly_emits():
    model = Hmm(SHARES, np.eye(2), np.array([[0.495, 0.5, 0.005], [0.499, 0.501, 0.0]]), SHARES)
    first, second = states.grouped(model)
    assert (first.codes.tolist(), first.shared, first.borrowed) == ([2], set(), [1, 0])
    assert (second.codes.tolist(), second.shared, second.borrowed) == ([1, 0], {0, 1}, [])
    assert states.profiles(model, "xyq", str)[0].lasts == "to the end"


def test_a_small_rate_keeps_its_digits():
    values = [0.25, 0.00012, 0.99988, 3e-7, 1e-10, 1.0]
    assert list(map(states.probability, values)) == ["0.250", "0.00012", "0.99988", "3.0e-07", "0", "1"]


def test_fit_describes_a_genome_by_its_composition_and_its_segments(tmp_path):
    strong, weak = (model_of("ACGT", [1], [[1]], [[0.5 - gc, gc, gc, 0.5 - gc]]) for gc in (0.3, 0.18))
    parts = [sweep.sample(model, 6000, seed=seed)[0] for seed, model in enumerate([strong, weak, strong])]
    (genome := tmp_path / "genome.fa").write_text(">genome\n" + "".join(map("".join, parts)))
    shown = hmmsweep("fit", genome, "--states", 2).stdout
    assert re.search(r" 8\.\de-05 .*GC-rich \((59|60)\.\d% GC\)", shown)
    assert re.search(r" 0\.00017 .*AT-rich \(3[56]\.\d% GC\)", shown)
    assert segment_ends(shown) == pytest.approx([6000, 12_000, 18_000], abs=100)


def segment_ends(shown):
    return [int(end.replace(",", "")) for end in re.findall(r"state \d to ([\d,]*\d)", shown)]


def test_fit_describes_the_two_states_of_phage_lambda(corpora):
    shown = hmmsweep("fit", corpora / "lambda_virus.fa", "--states", 2).stdout
    assert re.search(r"0\.00012 .*GC-rich \(54\.6% GC\)", shown)
    assert re.search(r"0\.00023 .*AT-rich \(40\.7% GC\)", shown)
    assert segment_ends(shown) == pytest.approx([176, 22_499, 31_224, 33_186, 38_365, 46_493, 48_502], abs=5)

"""A state's share of the text, and of the transitions, from a fit to a file and back."""

import json

import naive
import numpy as np
import pytest
from support import random_words

import sweep
from models.arrays import normalised

COUNT_TOLERANCE = 1e-5  # float32 counts, and a floor under every entry
SCORE_TOLERANCE = 1e-12
WORDS = list(random_words(np.random.default_rng(0), 400))
EDITED = [[0.5, 0.5], [0.875, 0.125]]


def as_released(model):
    """The file that version 0.1.0 wrote, where one vector served as both kinds of share."""
    content = {key: value for key, value in model.as_dict().items() if key not in ("leaving", "checksum")}
    return content | {"format_version": 1}


def pair_scores(scored):
    return [scored.pair_score, scored.pair_score_r]


@pytest.mark.parametrize("method", ["baum-welch", "descent"])
def test_a_state_that_only_ends_sequences_has_its_share(method):
    model = sweep.fit(list("ab " * 50), 2, spaces="break", method=method)
    assert model.shares == pytest.approx([0.5, 0.5], abs=1e-3)
    assert model.groups == [["a"], ["b"]]
    assert model.pair_score == pytest.approx(0, abs=1e-3)


def test_shares_are_occupancy_and_pairs_follow_the_transitions_that_leave():
    model = sweep.fit(WORDS, 3, spaces="break", restarts=2)
    _, moved, emitted, _ = naive.counts(model.hmm, sweep.read(WORDS).corpus.with_spaces("break"))
    assert model.shares == pytest.approx(normalised(emitted.sum(axis=1)), abs=COUNT_TOLERANCE)
    assert model.hmm.state_pairs.sum(axis=1) == pytest.approx(normalised(moved.sum(axis=1)), abs=COUNT_TOLERANCE)


@pytest.mark.parametrize("method", ["baum-welch", "descent"])
@pytest.mark.parametrize("spaces", ["symbol", "state", "break"])
def test_an_unedited_file_gives_its_stored_pair_scores(spaces, method, tmp_path):
    model = sweep.fit(WORDS, 2, spaces=spaces, method=method, restarts=2, iterations=2)
    scored = sweep.score(model.save(tmp_path / "model.json"), WORDS)
    assert pair_scores(scored) == pytest.approx(pair_scores(model), abs=SCORE_TOLERANCE)


@pytest.mark.parametrize("way", ["file", "file saved again", "file of the first release", "array"])
def test_the_shares_follow_an_edited_model(way, tmp_path):
    fitted, path = sweep.fit(WORDS, 2, restarts=2), tmp_path / "model.json"
    content = (as_released(fitted) if "release" in way else fitted.as_dict()) | {"transition": EDITED}
    path.write_text(json.dumps(content))
    fitted.transition[:] = EDITED
    edited = fitted if way == "array" else sweep.Model.load(path).save(path) if "again" in way else path
    bare = {key: content[key] for key in ("alphabet", "start", "transition", "emission")}
    expected = pair_scores(sweep.score(bare, WORDS))
    assert pair_scores(sweep.score(edited, WORDS)) == pytest.approx(expected, abs=SCORE_TOLERANCE)

"""Stored shares count only where a checksum ties them to the model's matrices."""

import pytest

import sweep

WORDS = list("ab cab abc ba cc abba " * 20)
MATRICES = ("alphabet", "start", "transition", "emission", "spaces")
EXACT = 1e-12


def pair_scores(scored):
    return [scored.pair_score, scored.pair_score_r]


@pytest.fixture(scope="module")
def fitted():
    return sweep.fit(WORDS, 2, spaces="break", restarts=2)


@pytest.mark.parametrize("edit", [{}, {"transition": [[0.5, 0.5], [0.875, 0.125]]}], ids=["unedited", "edited"])
def test_without_a_checksum_the_pair_scores_are_those_of_the_matrices_alone(fitted, edit, caplog):
    content = fitted.as_dict() | {"checksum": None} | edit
    alone = pair_scores(sweep.score({key: content[key] for key in MATRICES}, WORDS))
    assert pair_scores(sweep.score(fitted, WORDS)) == pytest.approx(pair_scores(fitted), abs=EXACT)
    assert caplog.text == ""
    assert alone != pytest.approx(pair_scores(fitted), abs=EXACT)
    assert pair_scores(sweep.score(content, WORDS)) == pytest.approx(alone, abs=EXACT)
    assert "long-run shares" in caplog.text

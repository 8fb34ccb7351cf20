"""Unobserved symbols, as the page and the terminal show them."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from support import corpus_of

import sweep
from models.hmm import Hmm
from models.inference import viterbi
from sweep.readers.reading import Reading
from sweep.readers.text import Text
from sweep.report.page import document
from sweep.report.page.sections.passage import SUBSCRIPTS, passage
from sweep.report.terminal import inspection, summary

HALVES = np.full(2, 0.5)
STICKY = Hmm(HALVES, np.array([[0.9, 0.1], [0.1, 0.9]]), np.array([[0.8, 0.2], [0.2, 0.8]]), HALVES)
DIGITS = {subscript: digit for digit, subscript in SUBSCRIPTS.items()}


def text_of(corpus, name="t"):
    return Text(name, corpus, Reading(format="chars"))


def sticky(length, unobserved):
    rng = np.random.default_rng(0)
    symbols = np.array(list("ab"))[np.cumsum(rng.random(length) < 0.1) % 2]
    return "".join(np.where(rng.random(length) < unobserved, "?", symbols))


def spelled_out(text):
    return re.sub(r"·(\d+)", lambda run: "·" * int(run[1]), text.translate(DIGITS)).replace("·", "?")


@pytest.mark.parametrize(
    "sequences", [[sticky(300, 0.3)], [sticky(3000, 0.97)], ["?" * 5000 + "ab"], ["a????", "?????", "????b"]]
)
def test_the_passage_has_every_place_in_its_decoded_state(sequences):
    corpus = corpus_of(*sequences)
    decoded = viterbi(STICKY, corpus.codes, corpus.bounds)
    shown = passage(corpus, decoded)
    assert "unobserved" in shown.caption
    lines = ["".join(spelled_out(span.text) for span in line) for line in shown.lines]
    assert lines == [*sequences[:-1], re.sub(r"\?+$", "…", sequences[-1])]
    path = iter(decoded)
    for span in (span for line in shown.lines for span in line if span.text != "…"):
        states = {next(path) for _ in spelled_out(span.text)}
        assert states == ({0, 1} if span.state is None else {span.state})


def test_a_long_gap_in_changing_states_does_not_fill_the_passage():
    [line] = passage(corpus_of("?" * 5000 + "ab"), np.arange(5002) % 2).lines
    assert line == [("·₅₀₀₀", None), ("a", 0), ("b", 1)]


def test_inspect_counts_the_observed_symbols_and_lists_those_that_occur(capsys):
    corpus = corpus_of("ac?a", "??c")
    text = text_of(replace(corpus, alphabet=("a", "b", "c"), codes=np.array([0, 2, 3], np.int32)[corpus.codes]))
    facts = json.loads(json.dumps(inspection.facts(text, "symbol"), allow_nan=False))
    assert (facts["symbols"], facts["unobserved"], facts["alphabet"], facts["counts"]) == (4, 3, ["a", "c"], [2, 2])
    assert facts["first_symbols"] == ["a", "c", None, "a", None, None, "c"]
    assert facts["baseline_log_prob"] == -1
    inspection.show(text, "symbol")
    assert "ac·a··c" in capsys.readouterr().out


def test_a_sweep_of_texts_with_gaps_is_shown_and_reported(tmp_path, capsys):
    corpus = corpus_of(sticky(2000, 0.3))
    corpora = {
        "some": replace(corpus, alphabet=("a", "b", "unused"), codes=np.array([0, 1, 3], np.int32)[corpus.codes]),
        "most": corpus_of(sticky(5000, 0.9)),
        "one pair": corpus_of("a" + "?".join(sticky(1000, 0))),
    }
    texts = [text_of(corpus, name) for name, corpus in corpora.items()]
    results = sweep.run(*texts, states="2..3", restarts=4, methods="baum-welch", out=tmp_path, report=False, cpus=2)
    summary.show(results, results.texts)
    printed, report = capsys.readouterr().out, document.chapters(results)
    assert printed.count("The verdict on") == len(texts)
    assert "unused" not in printed
    assert "unused" not in re.sub(r'<script type="module">.*', "", document.render(report), flags=re.DOTALL)
    compared = {row[0]: (row[1], row[2], row[-3]) for row in report[0].answer[0].rows}
    assert compared == {name: (f"{corpus.observed:,}", "2", "1") for name, corpus in corpora.items()}

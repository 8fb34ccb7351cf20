"""The verdict, on data whose truth is known, and as it is printed."""

import json
import re
from dataclasses import asdict

import numpy as np
import pytest
from support import hmmsweep, in_process, model_of

import sweep
from models.errors import SweepError
from sweep.report.terminal import summary

pytestmark = pytest.mark.usefixtures("without_ray")

SMALL = {"states": "2..3", "restarts": 4, "methods": "baum-welch", "refine": False, "report": False}
STICKY = model_of("abcd", [0.5, 0.5], [[0.96, 0.04], [0.04, 0.96]], [[0.5, 0.3, 0.1, 0.1], [0.1, 0.1, 0.3, 0.5]])


def hidden(length=4000):
    return sweep.sample(STICKY, length)


def independent():
    return np.random.default_rng(0).choice(list("abcdef"), 1500, p=[0.8, 0.1, 0.05, 0.03, 0.01, 0.01]).tolist()


def swept(data, folder, **options):
    """Every verdict is short, and names the model that `export` gives."""
    results = sweep.run(data, out=folder, **SMALL | options)
    verdict = results.verdict()
    assert 1 <= len(verdict.sentences) <= 3
    assert not any(re.search(r"\.\s", sentence) for sentence in verdict.sentences)
    assert not re.search(r"\b(text|words?)\b", str(verdict))
    assert verdict.run_id == results.best().run_id
    return verdict


def test_hidden_states_beat_every_chain_in_the_terminal_the_page_and_json_alike(tmp_path):
    verdict = swept(hidden(), tmp_path)
    assert (verdict.kind, verdict.size, verdict.states, verdict.bic_states, verdict.next) == ("hidden", 2, 2, 2, [])
    assert "over its closest rival, a " in verdict.sentences[0]
    assert verdict.sentences[1].startswith("Use 2 states: more do not predict clearly better; ")
    assert f"{verdict.hits} of 4 random restarts reached that model" in verdict.sentences[1]
    shown, page = hmmsweep("show", tmp_path).stdout, sweep.load(tmp_path).report().read_text(encoding="utf-8")
    assert shown.splitlines()[3:5] == verdict.sentences
    assert all(sentence in page for sentence in verdict.sentences)
    assert json.loads(hmmsweep("show", tmp_path, "--json").stdout)["verdicts"] == [asdict(verdict)]
    assert all(said in view for view in (shown, page) for said in ("The best Markov chain", "BIC also prefers 2"))
    with pytest.raises(SweepError, match="--states must be a whole number"):
        sweep.load(tmp_path).best(verdict.text)


def test_hidden_states_beat_every_chain_though_two_groups_move_between_them_differently(tmp_path):
    emission = [[0.7, 0.2, 0.04, 0.03, 0.03], [0.05, 0.05, 0.6, 0.25, 0.05], [0.05, 0.05, 0.05, 0.25, 0.6]]
    animals = []
    for seed, stay in enumerate((0.92, 0.82)):
        transition = (np.full((3, 3), (1 - stay) / 2) + np.eye(3) * (3 * stay - 1) / 2).tolist()
        model = model_of(["rest", "groom", "feed", "sniff", "run"], [0.4, 0.3, 0.3], transition, emission)
        animals += sweep.sample(model, 200, 15, seed=seed)
    verdict = swept(animals, tmp_path, states="2..4")
    assert (verdict.kind, verdict.size) == ("hidden", 3)


def order_said(symbols, folder, *options):
    (path := folder / "symbols.txt").write_text(" ".join(symbols))
    shown = hmmsweep("order", path, "--format", "tokens", "--out", folder / "orders", *options).stdout
    return int(re.search(r"The best Markov chain .* has order (\d)", shown)[1])


def test_rare_symbols_decide_neither_the_verdict_nor_the_answer_of_order(tmp_path):
    rng, symbols = np.random.default_rng(0), ["0", "1"]
    for at in range(3000):
        symbols.append(str((int(symbols[-2]) + rng.choice(4, p=[0.1, 0.55, 0.2, 0.15])) % 4) if at else "2")
    for number, at in enumerate(rng.choice(len(symbols), 50, replace=False)):
        symbols[at] = f"rare{number}"
    assert [order_said(symbols, tmp_path, *rare) for rare in ([], ["--rare", 5, "--name", "merged"])] == [2, 2]
    assert sweep.orders(symbols, format="tokens").query("selected and criterion == 'bic'")["order"].iloc[-1] < 2
    for name, rare in {"all": {}, "merged": {"rare": 5}}.items():
        verdict = swept(sweep.read(symbols, format="tokens", **rare), tmp_path / name, states=2)
        assert (verdict.kind, verdict.size) == ("chain", 2)


def test_a_pattern_that_hidden_states_make_rare_is_not_called_a_rule(tmp_path):
    emission = [[0.45, 0.54, 0.01], [0.01, 0.54, 0.45]]
    model = model_of("abc", [0.5, 0.5], [[0.995, 0.005], [0.005, 0.995]], emission)
    rows = ["".join(row) for row in sweep.sample(model, 100, 40)]
    verdict = swept([list(row) for row in rows if "abc" not in row], tmp_path, states=2, orders="0..2")
    assert verdict.kind == "hidden"
    assert list("abc") in verdict.forbidden
    assert "may only be rare in these states" in hmmsweep("show", tmp_path).stdout


def test_a_chain_is_named_with_its_forbidden_patterns_also_by_export(tmp_path):
    verdict = swept(sweep.sample(length=3000, forbid="000,111"), tmp_path)
    assert (verdict.kind, verdict.size, sorted(map("".join, verdict.forbidden))) == ("chain", 2, ["000", "111"])
    assert verdict.sentences[0].startswith("A Markov chain of order 2")
    assert "which chance does not explain: 000, 111" in hmmsweep("show", tmp_path).stdout
    assert verdict.next == ["--states auto"]
    assert hmmsweep("export", tmp_path).stderr == f"Note: {verdict.sentences[0]}\n"
    assert not hmmsweep("export", tmp_path, "--states", 3).stderr


@pytest.mark.parametrize("options", [{}, {"folds": 0}, {"folds": 0, "orders": "1..2"}, {"states": "1..2"}])
def test_no_structure_is_found_where_there_is_none(tmp_path, options):
    verdict = swept(independent(), tmp_path, **options)
    assert (verdict.kind, verdict.size, verdict.forbidden) == ("chain", 0, [])
    assert "no structure" in verdict.sentences[0]
    assert not any(option.startswith(("--states", "--restarts")) for option in verdict.next)


def test_without_folds_bic_decides_and_the_advice_leaves_that_choice_alone(tmp_path):
    verdict = swept(hidden(), tmp_path, folds=0)
    assert (verdict.by, verdict.kind, verdict.next) == ("bic", "hidden", [])
    assert verdict.sentences[0] == "BIC ranks a hidden model of 2 states first; no symbols were held out to test that."
    assert (swept(hidden(), tmp_path, folds=5).next, swept(hidden(), tmp_path, folds=0).by) == ([], "held_out")
    assert swept(hidden(), tmp_path, folds=0, states="2..4").states == 2


def test_too_few_symbols_to_hold_out(tmp_path):
    verdict = swept(list("aab" * 40), tmp_path)
    assert "too few symbols" in verdict.sentences[0]
    assert not {"--folds 5", "--states auto"} & set(verdict.next)


def test_a_range_that_starts_too_high_is_not_believed(tmp_path):
    verdict = swept(hidden(), tmp_path, states="3..4")
    assert re.search("fewer were not tried|cannot fix a model of 3", str(verdict))
    assert verdict.next == ["--states auto"]


def test_islands_cannot_say_how_sure_they_are(tmp_path):
    verdict = swept(hidden(), tmp_path, methods="ga")
    assert (verdict.hits, verdict.next) == (None, [])
    assert "random restarts" not in str(verdict)


def test_gaps_do_not_change_the_answer(tmp_path):
    [symbols] = hidden(6000)
    verdict = swept([None if at % 7 == 3 else symbol for at, symbol in enumerate(symbols)], tmp_path)
    assert (verdict.kind, verdict.states) == ("hidden", 2)


def test_a_structure_gives_the_count(tmp_path):
    options = {name: value for name, value in SMALL.items() if name != "states"}
    verdict = sweep.run(hidden(), out=tmp_path, structure={"names": ["low", "high"]}, **options).verdict()
    assert verdict.sentences[1].startswith("The structure gives the model 2 states")
    assert verdict.next == []


def test_the_space_state_and_the_symbol_share_a_verdict_and_other_modes_have_their_own(tmp_path, capsys):
    corpus = sweep.read().corpus
    prose = sweep.read("".join(corpus.alphabet[code] for code in corpus.codes[:3000]), format="text")
    results = sweep.run(prose, out=tmp_path, **SMALL | {"spaces": "symbol,state"})
    assert (results.verdict().spaces, results.verdict().run_id) == ("state", results.best().run_id)
    assert [" ", " "] not in results.verdict().forbidden
    summary.show(results, results.texts)
    assert capsys.readouterr().out.count("The verdict") == 1
    sweep.run(prose, out=tmp_path, **SMALL | {"spaces": "break"})
    assert results.verdict(spaces="break").run_id == results.best(spaces="break").run_id
    with pytest.raises(SweepError, match="state, break"):
        results.verdict()


def test_an_unfinished_sweep_says_so_at_every_stage(tmp_path):
    verdicts = []
    for _ in range(50):
        try:
            with in_process(interrupt_after=2):
                sweep.run(hidden(), out=tmp_path, **SMALL)
            break
        except KeyboardInterrupt:
            if len((results := sweep.load(tmp_path)).selection):
                verdicts.append(results.verdict())
                assert verdicts[-1].run_id == results.best().run_id
    assert verdicts
    assert all(str(each).startswith("So far") and not each.finished and each.next == [] for each in verdicts)
    assert sweep.load(tmp_path).verdict().finished


def test_order_and_sweep_agree_on_the_song_of_the_pewee(corpora, tmp_path):
    song = corpora / "pewee.txt"
    swept(sweep.read(song, format="chars"), tmp_path / "swept", states=2)
    [chain] = sweep.load(tmp_path / "swept").held_out.query("selected and kind == 'chain'")["size"]
    assert chain == order_said(song.read_text().strip(), tmp_path) == 2


def test_the_rare_glyphs_of_voynich_a_do_not_decide(corpora, tmp_path):
    glyphs = {"where": "L=A", "loci": "P", "glyphs": "ch,sh,cth,ckh,cph,cfh"}
    both = (sweep.read(corpora / "ZL3b-n.txt", **glyphs, **rare) for rare in ({}, {"rare": 10}))
    verdicts = [swept(text, tmp_path / str(at), states=2, restarts=1) for at, text in enumerate(both)]
    assert len({(each.kind, each.size) for each in verdicts}) == 1


def test_latin_has_one_verdict_for_both_space_modes(corpora, tmp_path):
    verdict = swept(corpora / "latin-plants.txt", tmp_path, spaces="symbol,state")
    scores = sweep.load(tmp_path).selection
    assert (verdict.spaces, verdict.states) == ("state", 3)
    assert verdict.run_id == scores["run_id"][scores["held_out"].idxmax()]


def test_a_lead_within_two_errors_is_a_tie(corpora, tmp_path):
    verdict = swept(sweep.read(corpora / "pewee.txt", format="chars"), tmp_path, states="2..10", restarts=8)
    assert re.match(r"On held-out symbols, a hidden model of \d+ states ties with a context tree", verdict.sentences[0])

"""--language: the key, whether it solves the cipher, what is stored and what is said."""

import json
import pickle
import shutil

import numpy as np
import pandas as pd
import pytest
from support import ROOT, hmmsweep, in_process

import sweep
from models.ciphers import solving
from sweep.planning.keys import KeySearch
from sweep.readers.source import SAMPLE

pytestmark = pytest.mark.usefixtures("without_ray")

# It holds secret.txt, the folder that release 0.2.0 made of it with OLD_SWEEP, and the model that it exported
OLD = ROOT / "tests/sweep/storage/version-2/cipher.tar.xz"
OLD_SWEEP = {"format": "chars", "language": SAMPLE, "restarts": 1, "refine": False, "folds": 0, "orders": "0..1"}
QUICK = {"restarts": 2, "refine": False}
SMALL = QUICK | {"folds": 0, "orders": "0..1", "report": False}
ALPHABET = "abcdefghijklmnopqrstuvwxyz"
REVERSED = str.maketrans(ALPHABET, ALPHABET[::-1].upper())


@pytest.fixture(scope="module")
def english():
    corpus = sweep.read().corpus
    return "".join(corpus.alphabet[code] for code in corpus.codes)


@pytest.fixture(scope="module")
def book(english, tmp_path_factory):
    """All but the passages that are enciphered."""
    (path := tmp_path_factory.mktemp("language") / "book.txt").write_text(english[:2000] + english[4000:])
    return path


@pytest.fixture(scope="module")
def plain(english):
    return english[2000:4000].replace(" ", "")


def right(model, cipher, plain):
    return np.mean([model.key[symbol] == letter for symbol, letter in zip(cipher, plain, strict=True)])


def homophonic(plain):
    rng = np.random.default_rng(0)
    return [f"{ALPHABET.index(letter)}.{rng.integers(3 if letter in 'etaoinshr' else 1)}" for letter in plain]


def test_a_short_cipher_is_solved_alike_each_time(plain, book):
    cipher = list(plain[:200].translate(REVERSED))
    model, again = (sweep.fit(cipher, language=book, **QUICK) for _ in range(2))
    assert right(model, cipher, plain[:200]) > 0.95
    assert (model.solved, model.obstacle) == (True, None)
    assert (model.key, model.gain, model.shuffled_gain) == (again.key, again.gain, again.shuffled_gain)


def test_a_homophonic_cipher_is_solved_in_pieces_and_with_gaps(plain, book):
    cipher = homophonic(plain[:720])
    holed = [None if place % 13 == 5 else symbol for place, symbol in enumerate(cipher)]
    model = sweep.fit([holed[first : first + 40] for first in range(0, 720, 40)], language=book, **QUICK)
    assert model.solved
    assert np.mean([model.key.get(symbol) == letter for symbol, letter in zip(cipher, plain, strict=False)]) > 0.95


def test_a_symbol_that_first_occurs_late_in_a_long_cipher_gets_its_letter(plain, book):
    cipher = [*plain[:1200].translate(REVERSED), *plain[1200:].replace("h", "#").translate(REVERSED)]
    assert sweep.fit(cipher, language=book, iterations=0, **QUICK).key["#"] == "h"


def test_a_fit_from_a_model_has_a_key_of_its_own(plain, book):
    cipher = list(plain[:200].translate(REVERSED))
    first = sweep.fit(cipher, language=book, **QUICK)
    model = sweep.fit(cipher, language=book, init=first.as_dict() | {"key": {}, "solved": False})
    assert (model.solved, model.key) == (True, first.key)


@pytest.mark.parametrize(
    ("changed", "obstacle"),
    [
        (lambda plain: "".join(plain[column:400:7] for column in range(7)), "order"),
        (lambda plain: plain[:400][::-1], "language"),
        (lambda plain: homophonic(plain[:70]), "length"),
        (lambda plain: "the" * 60, "language"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*hardly repeat")
def test_what_is_not_solved_has_its_obstacle(changed, obstacle, plain, book):
    model = sweep.fit(list(changed(plain)), format="tokens", language=book, **QUICK)
    assert (model.solved, model.obstacle) == (False, obstacle)


def test_the_ngrams_are_stored_once_and_travel_only_with_the_key_search(english, book, tmp_path):
    ciphers = [list(english[first : first + 200].strip().translate(REVERSED)) for first in (2000, 3000)]
    with in_process() as jobs:
        results = sweep.run(*ciphers, name=["one", "two"], language=book, out=tmp_path / "results", **SMALL)
    sizes = {
        is_key: [len(pickle.dumps(job)) for job in jobs if isinstance(job, KeySearch) == is_key] for is_key in (0, 1)
    }
    assert len(sizes[1]) == 2 and 10 * max(sizes[0]) < min(sizes[1])
    stored = pd.read_parquet(results.folder / "languages")
    assert (stored["text"].nunique(), len(results.frame("languages"))) == (1, len(stored))
    assert results.frame("keys")["solved"].tolist() == [True, True]
    assert results.best(text="one").key == sweep.fit(ciphers[0], name="one", language=book, **QUICK).key


def test_extend_needs_no_file_and_anneals_only_for_a_new_best_run(english, book, tmp_path):
    copy = shutil.copy(book, tmp_path)
    results = sweep.run(list(english[2000:2300].translate(REVERSED)), language=copy, out=tmp_path / "results", **SMALL)
    (tmp_path / book.name).unlink()

    def annealed(**options):
        with in_process() as jobs:
            results.extend(report=False, **options)
        return [job.source[1] for job in jobs if isinstance(job, KeySearch)]

    assert annealed(orders="0..2") == []
    assert annealed(refine=True) == ["symbol"]
    assert annealed(spaces="drop", refine=False) == ["drop"]
    assert annealed(out=tmp_path / "other") == ["drop"]
    keys = results.frame("keys")
    assert keys["solved"].tolist() == [True, True]
    assert set(keys["run_id"]) == set(results.selection["run_id"])
    shutil.rmtree(results.folder / "keys")
    assert results.best(spaces="drop").solved is None
    assert annealed() == ["drop"]


def test_showing_anneals_nothing(plain, book, tmp_path, monkeypatch):
    results = sweep.run(list(plain[:200].translate(REVERSED)), language=book, out=tmp_path / "results", **SMALL)
    monkeypatch.delattr(solving, "solve")
    exported = sweep.Model.load(sweep.load(results.folder).best().save(tmp_path / "model.json"))
    assert exported.solved
    assert "The cipher is solved" in str(results.verdict())
    assert "deciphered by that key" in results.report().read_text()


def test_an_unsolved_text_is_never_called_deciphered_and_gets_no_more_restarts(plain, book, tmp_path):
    (path := tmp_path / "secret.txt").write_text("".join(np.random.default_rng(0).permutation(list(plain[:250]))))
    results = sweep.run(path, format="chars", language=book, out=tmp_path / "results", **SMALL)
    fitted = hmmsweep("fit", path, "--format=chars", f"--language={book}", "--restarts=2", "--no-refine").stdout
    for view in (fitted, hmmsweep("show", results.folder).stdout, results.report().read_text()):
        assert "The cipher is not solved" in view
        assert "transposition" in view
        assert "decipher" not in view
        assert "--restarts" not in view.replace("--restarts 2", "")
    facts = json.loads(hmmsweep("show", results.folder, "--json").stdout)
    [found], [verdict] = facts["ciphers"], facts["verdicts"]
    assert (found["solved"], found["deciphered"], len(found["attempt"][0]), verdict["next"]) == (False, None, 250, [])


def test_an_older_folder_keeps_its_key_until_it_is_given_its_language(tmp_path):
    shutil.unpack_archive(OLD, tmp_path, filter="data")
    results = sweep.load(tmp_path / "folder")
    old = json.loads((tmp_path / "secret.json").read_text())["key"]
    for model in (results.best(), sweep.Model.load(tmp_path / "secret.json"), results.extend(report=False).best()):
        assert (model.key, model.solved) == (old, None)
    assert "not known whether it solves" in str(results.verdict())
    with in_process() as jobs:
        model = sweep.run(tmp_path / "secret.txt", out=results.folder, report=False, **OLD_SWEEP).best()
    assert [type(job) for job in jobs] == [KeySearch]
    assert model.solved and model.key != old


def test_the_zodiac_is_solved(corpora):
    cipher = sweep.read(corpora / "zodiac408.txt", format="chars", encoding="latin-1", join=True)
    model = sweep.fit(cipher, language=corpora / "brown_full_untagged.txt", **QUICK)
    symbols = [cipher.corpus.alphabet[code] for code in cipher.corpus.codes]
    assert model.solved
    assert right(model, symbols, (corpora / "zodiac408-plain.txt").read_text()) > 0.95

"""The results folders that the tests of the report share. Each is made once, when a test first needs it."""

import shutil
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
from support import in_process

import sweep
from sweep.storage.parquet import encoded
from sweep.storage.store import Store

HOSTILE_NAME = "../up/<b>&'\"</script>"
HOSTILE_TOKENS = ["</script>", "a.b", "[red]", "<!--", "__proto__", "{{7*7}}", "<i>x", "\x1b[1m", "'\"&", "ि"]
PLAIN_NAME = "herbal"
TWINS, TWIN_RESTARTS, MOVED = ("first", "second"), 12, "3"
CAREER = ["school"] * 32 + ["employment"] * 40
GENOME_ENDS = [3000, 5000, 6000]
_folders = {}


@cache
def hostile_lines():
    """Tokens that take turns between two sets."""
    rng = np.random.default_rng(0)
    return [[HOSTILE_TOKENS[5 * (at % 2) + rng.integers(5)] for at in range(40)] for _ in range(12)]


def swept(tmp_path_factory):
    """Two texts, with every method. The second is short prose, in three space modes."""
    if "swept" not in _folders:
        out, corpus = tmp_path_factory.mktemp("swept"), sweep.read().corpus
        prose = tmp_path_factory.mktemp("prose") / f"{PLAIN_NAME}.txt"
        prose.write_text("".join(corpus.alphabet[code] for code in corpus.codes[:3000]))
        common = {"restarts": 4, "out": out, "report": False}
        with in_process():
            sweep.run(hostile_lines(), name=HOSTILE_NAME, states="1..2", methods="ga,descent,baum-welch", **common)
            sweep.run(prose, states="2,4", spaces="symbol,state,break", **common)
        _folders["swept"] = out
    return _folders["swept"]


def _sequences(groups, rng):
    """Three states, which last, and each of which emits its own digits."""
    paths = (rng.integers(3) + np.cumsum(rng.random(60) < 0.15) for _ in range(30))
    return [[rng.choice(list(groups[state % 3])) for state in path] for path in paths]


def twins(tmp_path_factory):
    """Two sets of sequences, from models that differ only in the state that emits MOVED."""
    if "twins" not in _folders:
        out, rng = tmp_path_factory.mktemp("twins"), np.random.default_rng(0)
        data = _sequences(["01", "23", "45"], rng), _sequences(["013", "2", "45"], rng)
        with in_process():
            sweep.run(
                *data, name=TWINS, states="2..5", methods="baum-welch", restarts=TWIN_RESTARTS, out=out, report=False
            )
        _folders["twins"] = out
    return _folders["twins"]


def _as_table(careers):
    rows = [(f"person {at}", activity) for at, career in enumerate(careers) for activity in career]
    return pd.DataFrame(rows, columns=["person", "activity"])


def careers(out):
    """Two groups of people who follow one career, with a result of each claim."""
    rng = np.random.default_rng(0)
    groups = [
        [CAREER] * 7 + [["school"] * rng.integers(9, 40) + [then] * 40 + ["employment"] * 9 for _ in range(5)]
        for then in ("training", "further_education")
    ]
    quick = {"states": 4, "report": False}
    with in_process():
        results = sweep.run(
            *map(_as_table, groups),
            column="activity",
            by="person",
            name=TWINS,
            methods="baum-welch",
            restarts=4,
            refine=False,
            out=out,
            **quick,
        )
        results.bootstrap(TWINS[0], replicates=19, **quick)
        results.surrogates(TWINS[0], replicates=19, **quick)
        results.compare(replicates=19, **quick)
    return results


def assorted(out):
    """Too many texts for a page to detail, of different lengths, scripts and kinds."""
    rng, corpus = np.random.default_rng(0), sweep.read().corpus
    prose = "".join(corpus.alphabet[code] for code in corpus.codes[:6000])

    def written_in(letters):
        return list(prose[:2000].translate(dict(zip(range(ord("a"), ord("z") + 1), letters, strict=True))))

    def word(at):
        return (
            "<rare>"
            if rng.random() < 0.3
            else ["(", ")", *(f"w{each}" for each in range(98))][at % 2 + 2 * rng.integers(50)]
        )

    strong = np.repeat([0.4, 0.1, 0.4], np.diff([0, *GENOME_ENDS]))
    texts = {f"part {at}": list(prose[1000 * at : 1000 * at + 1000]) for at in range(4)} | {
        "glyphs": [*prose[:99], "@152;", *prose[99:1500]],
        "russian": written_in("абцдефгхийклмнопщрстувшжыз"),
        "hindi": written_in("ाबचदेफगहिजकलमनोपृरसतुवौंयू"),
        "genome": [rng.choice(list("ACGT"), p=[0.5 - gc, gc, gc, 0.5 - gc]) for gc in strong],
        "words": list(map(word, range(6000))),
    }
    quick = {"states": 2, "methods": "baum-welch", "restarts": 8, "refine": False, "orders": "0..2", "report": False}
    with in_process():
        return sweep.run(*([own] for own in texts.values()), name=list(texts), out=out, **quick)


def of_64_states(out):
    corpus, quick = sweep.read().corpus, {"restarts": 1, "iterations": 20, "refine": False, "folds": 0}
    with in_process():
        symbols = [corpus.alphabet[code] for code in corpus.codes[:3000]]
        return sweep.run(symbols, states=64, methods="baum-welch", **quick, out=out, report=False)


def interrupted(folder, into, keep):
    """A copy of a folder as a killed sweep leaves it, with only the runs that `keep` accepts."""
    shutil.copytree(folder, into, dirs_exist_ok=True)
    store = Store(into)
    for text in sweep.load(into).texts:
        requests, runs = store.read("requests", text), store.read("runs", text)
        unfinished = [row | {"finished": False} for row in requests.to_pylist()]
        store.replace("requests", text, pa.Table.from_pylist(unfinished, requests.schema))
        for table in ("runs", "optima", "selection", "orders"):
            store.remove(table, text)
        kept = [row for row in runs.to_pylist() if keep(row)]
        if kept:
            store.append(text, {"runs": encoded("runs", pa.Table.from_pylist(kept, runs.schema))})
    return sweep.load(into)

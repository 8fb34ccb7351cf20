"""The results folders that the tests of the report share. Each is made once, when a test first needs it."""

import shutil
from functools import cache

import numpy as np
import pyarrow as pa

import sweep
from sweep.storage.parquet import encoded
from sweep.storage.store import Store

HOSTILE_NAME = "../up/<b>&'\"</script>"
HOSTILE_TOKENS = ["</script>", "a.b", "[red]", "<!--", "__proto__", "{{7*7}}", "<i>x", "\x1b[1m", "'\"&", "ि"]
PLAIN_NAME = "herbal"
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
        common = {"restarts": 4, "out": out, "report": False, "cpus": 2}
        sweep.run(hostile_lines(), name=HOSTILE_NAME, states="1..2", methods="ga,descent,baum-welch", **common)
        sweep.run(prose, states="2,4", spaces="symbol,state,break", **common)
        _folders["swept"] = out
    return _folders["swept"]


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

"""What reaches the program from the shell, and what it writes there."""

import io
import json
import os
import subprocess
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import command, hmmsweep, model_of

from models.errors import SweepError
from sweep.storage.model import Model, check_destination

MODEL = model_of("ab", [1, 0], [[0.5, 0.5], [0.5, 0.5]], [[1, 0], [0, 1]])
LATIN_1 = os.fsdecode(b"caf\xe9")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("ab.txt").write_text("abba")
    Path("model.json").write_text(json.dumps(MODEL))


def error_of(done):
    [line] = [line for line in done.stderr.splitlines() if not line.startswith("Read ")]
    assert (done.returncode, line[:7]) == (1, "Error: ")
    return line


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no device that is always full")
@pytest.mark.parametrize(
    "line",
    [
        "",
        "--help",
        "inspect",
        "inspect --json",
        "sample model.json --count 999",
        "decode model.json ab.txt --format chars",
    ],
)
def test_a_full_disk_under_standard_output_gets_one_line(line):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(command(*line.split()), stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert "standard output: No space left" in error_of(done)


@pytest.mark.parametrize("line", ["sweep --name", "fit --states 2 --glyphs", "sample --forbid", "order --out"])
def test_an_option_that_is_not_utf_8_gets_one_line(line):
    named = "caf\\udce9" if line.endswith("--out") else line.split()[-1]
    assert f"{named} is not valid UTF-8" in error_of(hmmsweep(*line.split(), LATIN_1, check=False))


def test_a_file_may_have_a_name_that_is_not_utf_8():
    Path("ab.txt").rename(LATIN_1)
    assert json.loads(hmmsweep("inspect", LATIN_1, "--format", "chars", "--json").stdout)["symbols"] == 4


@pytest.mark.parametrize("opening", [b"", b">protein\nMKV", b'{"type": "FeatureCollection", "start": 1'])
@pytest.mark.parametrize("use", [Model.load, check_destination])
def test_a_huge_file_that_is_no_model_is_refused_unread(opening, use):
    with Path("huge").open("wb") as file:
        file.write(opening)
        file.truncate(10**9)
    tracemalloc.start()
    with pytest.raises(SweepError, match="not a model"):
        use("huge")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**8


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_large_model_loads(encoding, monkeypatch):
    monkeypatch.setattr("sweep.storage.model.OPENING_BYTES", 1000)
    emission = np.full((1, 5000), 1 / 5000).tolist()
    Path("large.json").write_text(json.dumps(model_of(range(5000), [1], [[1]], emission), indent=1), encoding)
    assert len(Model.load(Model.load("large.json").save("again.json")).alphabet) == 5000


def test_decode_writes_no_cell_that_a_spreadsheet_would_run():
    escaped, kept = ["=1+1", "+A1", "-2+3", "@SUM(1)", '="a"', "'=1", "'tis"], ["-", "'", "-1", "+0.5", "a=b"]
    tokens = escaped + kept
    Path("model.json").write_text(json.dumps(model_of(tokens, [1], [[1]], [[1 / len(tokens)] * len(tokens)])))
    pd.DataFrame({"who": "=HYPERLINK(1)", "what": tokens}).to_csv("log.csv", index=False)
    printed = hmmsweep("decode", "model.json", "log.csv", "--column", "what", "--by", "who").stdout
    table = pd.read_csv(io.StringIO(printed), sep="\t", dtype=str)
    assert table["symbol"].tolist() == [f"'{token}" for token in escaped] + kept
    assert set(table["sequence"]) == {"'=HYPERLINK(1)"}
    assert table["symbol"].str.replace("^'(.)", r"\1", regex=True).tolist() == tokens

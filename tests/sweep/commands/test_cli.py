import io
import json
import os
import pty
import subprocess
import sys

import pandas as pd
import pytest
from clusters import NODE, nodes
from support import ROOT, command, hmmsweep, model_of

import cli

MODEL = model_of("ab", [1, 0], [[0.5, 0.5], [0.5, 0.5]], [[1, 0], [0, 1]])
BAD_INPUT = [
    ("sweep absent.txt", "absent.txt"),
    ("sweep empty.txt", "empty"),
    ("sweep .", "folder"),
    ("sweep --states 5..2", "backwards"),
    ("sweep --states 2-5", "2..10"),
    ("sweep --states 0..3", "from 1 to 128"),
    ("sweep --states 2..99999999999", "from 1 to 128"),
    ("sweep --restarts 0", "--restarts"),
    ("sweep --restarts many", "--restarts"),
    ("sweep --restarts 99999999", "--restarts"),
    ("sweep --orders 0..999", "--orders"),
    ("sweep --methods em", "baum-welch"),
    ("sweep --tolerance nan", "--tolerance"),
    ("sweep --seed -1", "--seed"),
    ("sweep --cpus 0", "--cpus"),
    ("sweep --out empty.txt/results", "--out"),
    ("sweep ab.txt ab.txt", "--name"),
    ("sweep --stats 2", "--states"),
    ("fit ab.txt", "--states"),
    ("fit ab.txt --states 2 --out empty.txt/model.json", "--out"),
    ("fit ab.txt --states 2 --out ab.txt", "not a model"),
    ("fit ab.txt --states 2 --spaces symbol,state", "one choice"),
    ("fit ab.txt --init ab.txt", "not JSON"),
    ("fit ab.txt --init absent.json", "absent.json"),
    ("fit ab.txt --init model.json --states 3 --format chars", "has 2"),
    ("score model.json ab.txt", "--format chars"),
    ("sample", "either a model"),
    ("sample model.json --length 999999 --count 999999", "--length"),
    ("show", "no results"),
    ("export nowhere", "no results"),
]
BAD_MODELS = [
    ({"emission": None}, "emission"),
    ({"transition": [[1]]}, "1 × 1"),
    ({"transition": [[1, 0], [1]]}, "one length"),
    ({"start": [0.5, 0.6]}, "sums to 1.1"),
    ({"start": [1.5, -0.5]}, "negative"),
    ({"start": [float("nan"), 1]}, "missing"),
    ({"alphabet": ["a", "a"]}, "repeated"),
    ({"spaces": "wide"}, "spaces"),
    ({"reading": {"colour": 1}}, "reading"),
]


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty.txt").touch()
    (tmp_path / "ab.txt").write_text("abba")
    (tmp_path / "model.json").write_text(json.dumps(MODEL))
    return tmp_path


@pytest.fixture
def refusal(here, monkeypatch, capsys):
    def refused(line):
        monkeypatch.setattr(sys, "argv", ["hmmsweep", *line.split()])
        monkeypatch.setattr("sweep.execution.driver.Driver.run", lambda *_: pytest.fail("Ray would have started"))
        assert cli.run_command() in (1, 2)
        printed = capsys.readouterr()
        [message] = [line for line in printed.err.splitlines() if not line.startswith("Read ")]
        assert (printed.out, message[:7]) == ("", "Error: ")
        return message

    return refused


@pytest.mark.parametrize(("line", "named"), BAD_INPUT)
def test_bad_input_gets_one_line_before_ray_starts(refusal, line, named):
    assert named in refusal(line)


@pytest.mark.parametrize(("change", "named"), BAD_MODELS)
def test_a_bad_model_gets_one_line(here, refusal, change, named):
    (here / "model.json").write_text(json.dumps(MODEL | change))
    assert named in refusal("score model.json ab.txt --format chars")


def test_help_groups_the_options_with_the_common_ones_first():
    lines = hmmsweep("sweep", "--help").stdout.splitlines()
    headings = [line for line in lines if line.endswith(":") and not line.startswith(" ")]
    assert headings == ["Arguments:", "Options:", "Search:", "Reading:", "Cluster:"]
    assert lines[lines.index("Options:") + 1].split()[0] == "--states"
    assert "Make a claim:" in hmmsweep("--help").stdout


def test_help_imports_nothing_heavy():
    code = "import sys, cli; sys.argv[1:] = ['sweep', '--help']; cli.run_command(); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split())
    assert "--restarts" in loaded
    assert not loaded & {"numpy", "numba", "ray", "pandas", "pyarrow"}


def test_fit_prints_the_object_that_it_saves_and_reads_standard_input(here):
    printed = hmmsweep(
        "fit", "-", "--format", "chars", "--states", "2", "--json", "--out", "m.json", input="abab\n"
    ).stdout
    assert json.loads(printed) == json.loads((here / "m.json").read_text())
    assert json.loads(hmmsweep("score", "m.json", "-", "--json", input="ab").stdout)["log_prob"] == pytest.approx(
        0, abs=1e-6
    )


def test_decode_is_a_table_in_a_pipe_and_coloured_on_a_terminal(here):
    arguments = "decode", "model.json", "-", "--format", "chars", "--unknown", "skip", "--encoding", "ascii"
    piped = hmmsweep(*arguments, "--posterior", input='ab\na"b\n')
    table = pd.read_csv(io.StringIO(piped.stdout), sep="\t")
    assert table[["line", "symbol", "p1"]].to_numpy().tolist() == [
        [1, "a", 0],
        [1, "b", 1],
        [2, "a", 0],
        [2, '"', 0.5],
        [2, "b", 1],
    ]
    assert "Passed over 1 symbol" in piped.stderr
    screen, terminal = pty.openpty()
    subprocess.run(
        command(*arguments), input=b"ab\x1b", stdout=terminal, env=os.environ | {"TERM": "xterm-256color"}, check=True
    )
    shown = os.read(screen, 4096).decode()
    assert "\x1b[38;5;32ma\x1b[0m\x1b[38;5;214mb\x1b[0m" in shown
    assert "\\x1b" in shown


def test_a_sweep_works_beside_the_users_own_modules_and_keeps_their_text_as_text(here):
    for module in ("models", "sweep"):
        (here / f"{module}.py").write_text("raise SystemExit('the wrong module')")
    (here / "log.txt").write_text("[red] a.b </script> [red] [red] a.b\n" * 3000)
    request = "sweep", "log.txt", "--format", "tokens", "--name", "../[b]x", "--states", "2..3", "--restarts", "4"
    with nodes() as cluster:  # embedded, the driver might do every job before an actor has started
        cluster.add_node(num_cpus=1, **NODE)
        done = hmmsweep(*request, "--no-report", "--address", cluster.address)
    assert all(text in done.stdout for text in ("[red]", "</script>", "../[b]x"))
    assert {line.split()[0] for line in done.stderr.splitlines() if "restarts" not in line} == {
        "Read",
        "Running",
        "The",
    }
    assert set(pd.read_parquet(here / "results/runs")["node"]) - {"driver"}
    assert hmmsweep("show").stdout.endswith(done.stdout)
    assert json.loads(hmmsweep("export", "--states", "3").stdout)["text"] == "../[b]x"


@pytest.mark.parametrize("name", ["ZL3b-n.txt", "zh_xiyouji_23962-0_head.txt", "lambda_virus.fa", "ru_gogol_viy.txt"])
def test_real_files_are_fitted(corpora, name):
    facts = json.loads(hmmsweep("inspect", corpora / name, "--json").stdout)
    model = json.loads(hmmsweep("fit", corpora / name, "--states", "2", "--json").stdout)
    assert model["alphabet"] == facts["alphabet"]
    assert model["log_prob"] > facts["baseline_log_prob"]


def test_python_says_when_the_users_own_models_hides_ours(here):
    (here / "models.py").write_text("raise SystemExit('the wrong module')")
    done = subprocess.run(
        [sys.executable, "-c", "import sweep"],
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert "hides hmmsweep's own" in done.stderr

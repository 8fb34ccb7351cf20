"""The terminal's summary: where the verdict stands, how large models and many texts read, and its commands."""

import io
import os
import re
import resource
import shlex
import subprocess
from functools import partial

import numpy as np
import pytest
from rich.cells import cell_len
from support import hmmsweep, in_process, model_of, random_hmm

import sweep
from models.errors import SweepError
from sweep.report.table import Table, numbers, words
from sweep.report.terminal import many_texts, model_view, summary
from sweep.report.terminal.console import out
from sweep.report.terminal.tables import print_table
from sweep.report.text_scores import TextScores
from sweep.settings import Settings
from sweep.storage.model import Model

pytestmark = pytest.mark.usefixtures("without_ray")

SMALL = {"states": "2..3", "restarts": 4, "methods": "baum-welch", "refine": False, "report": False}
STICKY = model_of("abcd", [0.5, 0.5], [[0.96, 0.04], [0.04, 0.96]], [[0.5, 0.3, 0.1, 0.1], [0.1, 0.1, 0.3, 0.5]])
SCREEN, WIDTH = 24, 80


@pytest.fixture
def screen(monkeypatch):
    """What a function prints on a terminal, as its lines without their colours."""
    for name, value in {"_width": WIDTH, "_force_terminal": True}.items():
        monkeypatch.setattr(out, name, value)

    def lines(show, *arguments, **options):
        monkeypatch.setattr(out, "_file", file := io.StringIO())
        show(*arguments, **options)
        return [line.rstrip() for line in re.sub(r"\x1b\[[\d;]*m", "", file.getvalue()).splitlines()]

    return lines


@pytest.fixture(scope="module")
def swept(without_ray, tmp_path_factory):
    return sweep.run(sweep.sample(STICKY, 3000), out=tmp_path_factory.mktemp("swept"), **SMALL)


def test_the_verdict_and_the_states_open_a_pipe_and_end_a_terminal(swept, screen):
    piped, shown = hmmsweep("show", swept.folder).stdout.splitlines(), screen(summary.show, swept, swept.texts)
    assert min(len(piped), len(shown)) > SCREEN
    for lines in (piped[:SCREEN], shown[-SCREEN:]):
        assert str(swept.verdict()) in " ".join(lines)
        assert len([line for line in lines if re.match(r" +[01] +\d+% +\d+\.\d +0\.0\d+ +[ad] \d+%", line)]) == 2
    assert max(map(len, shown)) <= WIDTH


def test_groups_and_pair_scores_are_left_out_of_the_summary_of_what_is_not_writing(swept, screen, tmp_path):
    prose = sweep.run("ab cd abc dab " * 60, out=tmp_path, **SMALL)
    for results, is_writing in ((swept, False), (prose, True)):
        shown = "\n".join(screen(summary.show, results, results.texts))
        assert ["groups of symbols" in shown, "pair fit" in shown] == [is_writing] * 2


def test_any_stored_count_can_be_described(swept, screen):
    assert "sequences, the best model: 3 states" in screen(summary.show, swept, swept.texts, states=3)
    with pytest.raises(SweepError, match="it has 2, 3"):
        summary.show(swept, swept.texts, states=4)


@pytest.mark.parametrize("form", ["s{}", "語{}", "a_token_that_goes_on_and_on_and_on_{}"])
def test_64_states_take_a_line_or_two_each(screen, form):
    hmm = random_hmm(64, 40, np.random.default_rng(0), 0.01)
    lines = screen(
        model_view.show_states, Model(tuple(map(form.format, range(960, 1000))), hmm, "symbol"), "A large one"
    )
    assert max(map(cell_len, lines)) <= WIDTH
    assert len(lines) <= 5 + 64 * (1 if len(form) < 5 else 2)
    assert len([line for line in lines if re.match(r" +\d+ .*% .*\d%.* ×\d", line)]) == 64


def test_a_state_of_words_lists_many_and_a_bracket_is_no_mark(screen):
    hmm = random_hmm(24, 1000, np.random.default_rng(0))
    model = Model(tuple(f"(w{code}" for code in range(1000)), hmm, "symbol")
    lines = screen(model_view.show_states, model, "Words")
    assert max(map(cell_len, lines)) <= WIDTH
    assert len(re.findall(r"w\d+", " ".join(lines))) == 24 * 18
    assert set(re.findall(r"(.)\(w", model_view.groups(model).plain)) == {"‹"}


def test_a_table_wraps_its_words_to_the_terminal_and_cuts_nothing(screen):
    name = "語" * 70
    lines = screen(print_table, Table(words("name") + numbers("a long heading " * 4, "p"), [[name, "-1.25", "0.025"]]))
    assert max(map(cell_len, lines)) == WIDTH
    assert "".join(lines).count("語") == len(name)
    assert len([line for line in lines if line.endswith(" -1.25  0.025")]) == 1


def pasted(*arguments, folder):
    """Run the command that a summary ends with, and return what that prints."""
    env = os.environ | {"PATH": os.defpath}  # without any other hmmsweep
    [line] = re.findall(r"^  \S.* extend .*", hmmsweep(*arguments, cwd=folder, env=env).stdout, re.MULTILINE)
    line += " --no-report"
    done = subprocess.run(["bash", "-c", line], cwd=folder, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("name", ["it's $(touch made) *", "-\x1b[2J\n"])
def test_the_advice_works_when_pasted_and_touches_one_text(tmp_path, name):
    texts = [sweep.sample(STICKY, 2000, seed=seed) for seed in range(2)]
    results = sweep.run(*texts, name=[name, "other"], out=tmp_path / "-my results", **SMALL | {"states": "1..2"})
    assert "predicts held-out symbols best" in pasted("show", "./-my results", "--text", name, folder=tmp_path)
    assert [results.verdict(text).next for text in (name, "other")] == [[], ["--states auto"]]
    assert [path.name for path in tmp_path.iterdir()] == ["-my results"]


def test_fits_that_stopped_short_are_repeated_in_another_folder_unless_the_user_stopped_them(tmp_path, monkeypatch):
    results = sweep.run(
        sweep.sample(STICKY, 2000), out=tmp_path / "results", iterations=2, **SMALL | {"states": "1..3"}
    )
    assert "no random restart converged at" in hmmsweep("show", cwd=tmp_path).stdout.lower()
    assert "--iterations 20" not in results.verdict().next
    monkeypatch.setattr(Settings, "iterations", 2)
    hmmsweep(*shlex.split(results.verdict().command)[1:], "--no-report")
    assert "probably the best" in str(sweep.load(tmp_path / "results-longer").verdict())


def test_the_command_finishes_an_unfinished_sweep(tmp_path):
    with in_process(interrupt_after=3), pytest.raises(KeyboardInterrupt):
        sweep.run(sweep.sample(STICKY, 2000), out=tmp_path / "results", **SMALL | {"folds": 0, "states": "1..4"})
    assert "So far" not in pasted("show", folder=tmp_path)
    assert sweep.load(tmp_path / "results").verdict().finished


def test_a_model_that_few_restarts_reached_gets_more_at_its_count_alone(tmp_path, monkeypatch):
    results = sweep.run(sweep.sample(STICKY, 3000), out=tmp_path, **SMALL | {"restarts": 2})
    assert results.verdict().next == []  # they were set by hand
    monkeypatch.setattr(Settings, "restarts", 2)
    assert results.verdict().next == ["--states 2", "--restarts 8"]
    results.extend(states=2, restarts=8, report=False)
    assert (results.selection["restarts"].tolist(), results.verdict().command) == ([8, 2], None)


def test_what_all_texts_share_is_said_once_where_their_names_need_the_room(screen, tmp_path):
    names = [f"{'a long name ' * 3}{at}" for at in range(2)]
    texts = [sweep.sample(STICKY, 600, seed=seed) for seed in range(2)]
    results = sweep.run(*texts, name=names, out=tmp_path, **SMALL)
    lines = screen(many_texts.show_table, [TextScores(results, name) for name in names])
    assert [line[: len(names[0])] for line in lines if line.startswith("a long")] == names
    assert "In every row, length is 600, alphabet is 4" in " ".join(lines)


def test_many_texts_are_all_counted_in_a_short_summary_and_a_current_report_is_left_alone(tmp_path):
    rng, names = np.random.default_rng(0), [f"t{number:02}.txt" for number in range(30)]
    for seed, name in enumerate(names):
        symbols = sweep.sample(STICKY, 600, seed=seed)[0] if seed % 3 else rng.choice(list("abcd"), 600)
        (tmp_path / name).write_text("".join(symbols))
    options = {"format": "chars", "states": 2, "restarts": 2, "methods": "baum-welch", "folds": 0, "orders": "0..1"}
    results = sweep.run(*(tmp_path / name for name in names), out=tmp_path / "results", refine=False, **options)
    written = (page := tmp_path / "results" / "report.html").stat().st_mtime_ns
    flags = ["--no-refine", *(f"--{key}={value}" for key, value in options.items())]
    few_files = partial(resource.setrlimit, resource.RLIMIT_NOFILE, (len(names), 4096))  # each text has a lock
    done = hmmsweep("sweep", *names, *flags, cwd=tmp_path, preexec_fn=few_files)
    assert len((done.stdout + done.stderr).splitlines()) < SCREEN
    counts = dict(map(reversed, re.findall(r"^ *(\d+)  (\w+)", done.stdout, re.MULTILINE)))
    assert counts == {"hidden": "20", "independent": "10"}
    assert page.stat().st_mtime_ns == written
    assert str(results.verdict("t07")) in hmmsweep("show", "--text", "t07", cwd=tmp_path).stdout.replace("\n", " ")
    results.extend("t07", restarts=3)
    assert page.stat().st_mtime_ns > written
    page.unlink()
    assert results.current_report().exists()

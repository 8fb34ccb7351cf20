"""Results in a real S3 server on loopback."""

import json
import subprocess
import threading
import time
from pathlib import Path

import pandas as pd
import pytest
from buckets import s3_error, s3_server
from support import command, hmmsweep, in_process, outcome, wait_for

import sweep
from sweep.storage import bucket
from sweep.storage.store import Store

SMALL = {"states": "2..3", "restarts": 4, "report": False}
SONG = "0102120122100102" * 9 + "01022210" * 20


@pytest.fixture(scope="module")
def server():
    with s3_server() as started:
        yield started


@pytest.fixture
def uri(server, request):
    return f"s3://{server.bucket}/a folder/{request.node.originalname}".replace(" ", "-")


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    with in_process():
        return outcome(sweep.run(SONG, out=tmp_path_factory.mktemp("local"), **SMALL).folder)


def test_every_command_reads_and_writes_a_bucket(uri, undisturbed, server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with in_process():
        assert sweep.run(SONG, out=uri, **SMALL).folder == uri
    assert outcome(uri) == undisturbed
    assert len(pd.read_parquet(f"{uri}/runs")) == len(sweep.load(uri).runs)
    assert f"The tables are in {uri}" in hmmsweep("order", "--out", f"{uri}/", "--orders", "0..1").stderr
    assert json.loads(hmmsweep("show", uri, "--json").stdout)["out"] == uri
    assert f"{uri}/report.html" in hmmsweep("report", uri).stderr
    hmmsweep("export", uri, "--text", "sequences", "--out", f"{uri}/model.json")
    assert sweep.Model.load(f"{uri}/model.json").run_id == sweep.load(uri).best(text="sequences").run_id
    assert (
        "not a model"
        in hmmsweep("export", uri, "--text", "sequences", "--out", f"{uri}/report.html", check=False).stderr
    )
    assert list(tmp_path.iterdir()) == []
    assert not [key for key in server.keys(uri) if "lease" in key]


def test_a_killed_sweep_refuses_a_second_writer_and_then_resumes_elsewhere(uri, tmp_path, monkeypatch):
    request = {"states": "2..5", "restarts": 200, "methods": "baum-welch", "refine": False, "report": False}
    typed = "sweep --states 2..5 --restarts 200 --methods baum-welch --no-refine --cpus 1 --out"
    with subprocess.Popen(command(*typed.split(), uri), cwd=tmp_path, stderr=subprocess.DEVNULL) as running:
        wait_for(lambda: Store(uri).files("runs", "herbal"))
        running.kill()
    before = sweep.load(uri)
    assert before.missing("herbal")
    kept = set(before.runs[["run_id", "seconds"]].itertuples(index=False))
    with in_process():
        with pytest.raises(sweep.SweepError, match=r"another command is writing herbal .* s if it was killed"):
            sweep.run(out=uri, **request)
        sweep.orders(SONG, name="another text", out=uri)
        monkeypatch.setattr(bucket, "LEASE_SECONDS", 2)
        time.sleep(2)
        resumed = sweep.run(out=uri, **request)
        whole = sweep.run(out=tmp_path, **request)
    assert kept < set(resumed.runs[["run_id", "seconds"]].itertuples(index=False))
    assert resumed.optima.equals(whole.optima)


def test_an_outage_stalls_no_job_and_loses_nothing(uri, server, undisturbed, monkeypatch, caplog):
    append, appended = Store.append, []

    def append_and_fail(*arguments):
        if not appended:
            server.cut_off()
        appended.append(server.is_cut_off)
        append(*arguments)

    def mend():
        wait_for(lambda: "does not answer" in caplog.text)
        server.reconnect()

    monkeypatch.setattr(Store, "append", append_and_fail)
    (mender := threading.Thread(target=mend)).start()
    with in_process():
        sweep.run(SONG, out=uri, **SMALL)
    mender.join()
    assert appended[:3] == [True] * 3
    assert outcome(uri) == undisturbed


def test_a_longer_outage_is_an_error_and_the_sweep_resumes(uri, server, undisturbed, monkeypatch):
    append = Store.append
    with (
        monkeypatch.context() as patch,
        in_process(),
        pytest.raises(sweep.SweepError, match=r"cannot .* check the network"),
    ):
        patch.setattr(Store, "append", lambda *arguments: (server.cut_off(), append(*arguments)))
        sweep.run(SONG, out=uri, wait=0, **SMALL)
    server.reconnect()
    server.end_leases(uri)
    with in_process():
        sweep.run(SONG, out=uri, **SMALL)
    assert outcome(uri) == undisturbed


def test_a_lease_is_renewed_for_as_long_as_it_is_held(uri, monkeypatch):
    monkeypatch.setattr(bucket, "LEASE_SECONDS", 3)
    with Store(uri).claimed(["song"]):
        time.sleep(4)
        with pytest.raises(sweep.SweepError, match="another command is writing song"):
            sweep.orders(SONG, name="song", out=uri)
    assert len(sweep.orders(SONG, name="song", out=uri))


def test_a_lost_race_repeats_work_and_corrupts_nothing(uri, undisturbed, monkeypatch):
    append, rivals = Store.append, [lambda: sweep.run(SONG, out=uri, **SMALL)]

    def append_after_a_rival(*arguments):
        if rivals:
            rivals.pop()()
        append(*arguments)

    monkeypatch.setattr(bucket.Bucket, "_check_lease", lambda *_: None)
    monkeypatch.setattr(Store, "append", append_after_a_rival)
    with in_process():
        sweep.run(SONG, out=uri, **SMALL)
    assert outcome(uri) == undisturbed


def test_a_folder_of_the_first_release_is_widened_in_a_bucket(uri, server):
    old = Path(__file__).with_name("version-1")
    for path in (old / "folder").glob("*/*"):
        Store(uri).place.write(f"{path.parent.name}/{path.name}", path.read_bytes())
    with in_process():
        sweep.run(old / "verse.txt", out=uri, states=3, restarts=2, report=False)
    assert pd.read_parquet(f"{uri}/runs")["version"].nunique() == 2


@pytest.mark.parametrize(
    ("out", "named"),
    [
        ("s3://absent/results", "there is no bucket absent"),
        ("s3://", "s3://BUCKET"),
        ("ftp://127.0.0.1/x", "s3://BUCKET"),
    ],
)
def test_a_wrong_address_gets_one_line_before_any_work(server, out, named):
    with in_process() as jobs, pytest.raises(sweep.SweepError, match=named):
        sweep.run(SONG, out=out)
    assert jobs == []


def test_missing_credentials_get_one_line_before_any_work(server, uri, monkeypatch):
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.delenv(name)
    with server.answering(lambda request: "Authorization" not in request.headers and s3_error(403, "AccessDenied")):
        refused = hmmsweep("sweep", "--out", uri, check=False)
    [line] = [line for line in refused.stderr.splitlines() if not line.startswith("Read ")]
    assert (refused.returncode, "access is denied" in line, server.keys(uri)) == (1, True, [])

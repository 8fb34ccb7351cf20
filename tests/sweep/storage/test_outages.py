"""A server that stalls, fails or refuses, at any step of a command."""

import signal
import subprocess
import sys
from itertools import count

import pytest
from buckets import s3_error, s3_server
from support import ROOT, hmmsweep, outcome, wait_for

import sweep
from sweep.storage import bucket, clients
from sweep.storage.address import Address

pytestmark = pytest.mark.usefixtures("without_ray")
SONG = "0102120122100102" * 9 + "01022210" * 20
SMALL = {"states": 2, "restarts": 2, "methods": "baum-welch", "folds": 0, "orders": "0..1", "report": False}
TYPED = "--states 2 --restarts 2 --methods baum-welch --folds 0 --orders 0..1 --no-report --cpus 1"
# The command, with a request's time limit in place of {}. Ctrl-C works even where the tests run with it ignored.
PROGRAM = """
import signal, cli
from sweep.storage import bucket, clients
signal.signal(signal.SIGINT, signal.default_int_handler)
clients.SILENT_SECONDS, bucket.RETRY_SECONDS, bucket.HURRIED_SECONDS = {}, 0.1, 0.2
cli.main()
"""
FOR_EVER = 3600


@pytest.fixture(scope="module")
def server():
    with s3_server() as started:
        yield started


@pytest.fixture
def uri(server, tmp_path):
    return f"s3://{server.bucket}/{tmp_path.name}"


@pytest.fixture(autouse=True)
def _quick_retries(monkeypatch):
    monkeypatch.setattr(bucket, "RETRY_SECONDS", 0.02)


@pytest.fixture(scope="module")
def song(tmp_path_factory):
    (path := tmp_path_factory.mktemp("song") / "song.txt").write_text(SONG)
    return path


@pytest.fixture(scope="module")
def undisturbed(song, tmp_path_factory, without_ray):
    return outcome(sweep.run(song, format="chars", out=tmp_path_factory.mktemp("local"), **SMALL).folder)


def test_a_sweep_on_a_stalled_server_says_so_obeys_ctrl_c_and_wait_and_resumes(
    server, uri, song, undisturbed, monkeypatch
):
    stalled = []

    def stalling_from_the_first_run(method):
        def rule(request):
            if stalled or (request.method == method and "/runs/song" in request.path):
                stalled.append(request)
                return server.stall()
            return None

        return server.answering(rule)

    def started(silent_seconds, *options):
        typed = ["sweep", song, "--format", "chars", "--out", uri, *TYPED.split(), *options]
        program = [sys.executable, "-c", PROGRAM.format(silent_seconds), *typed]
        return subprocess.Popen(program, cwd=ROOT, stderr=subprocess.PIPE, text=True)

    def ended(running):
        try:
            return running.communicate(timeout=90)[1], running.returncode
        finally:
            running.kill()

    with stalling_from_the_first_run("PUT"):  # within its upload
        running = started(FOR_EVER)
        wait_for(lambda: stalled)
        running.send_signal(signal.SIGINT)
        assert ended(running)[1] == 130
    server.end_leases(uri)
    stalled.clear()
    with stalling_from_the_first_run("POST"):  # at its start
        said, status = ended(started(1, "--wait", "3"))
    assert (status, f"{uri} does not answer. Waiting for up to 3 s" in said) == (1, True)
    assert "the server does not answer" in said.splitlines()[-1]
    server.end_leases(uri)
    sweep.run(song, format="chars", out=uri, **SMALL)
    assert outcome(uri) == undisturbed


def test_every_step_of_a_command_waits_out_an_outage(server, uri, song, undisturbed, monkeypatch):
    """The first request of each kind fails, in each of the tables, the locks, the marks and the report."""
    seen = set()

    def fail_once(request):
        kind = request.method, (request.args.get("prefix") or request.path).partition(uri.rpartition("/")[2])[2][:8]
        is_new = kind not in seen
        seen.add(kind)
        return s3_error(503, "ServiceUnavailable") if is_new else None

    monkeypatch.setattr("sweep.storage.places.WAIT_SECONDS", 0)
    with server.answering(fail_once):
        results = sweep.run(song, format="chars", out=uri, **SMALL | {"report": True})
        seen.clear()
        assert len(results.bootstrap(replicates=19, report=False))
    assert outcome(uri) == undisturbed
    assert not [key for key in server.keys(uri) if "lease" in key]


@pytest.mark.parametrize("command", ["extend", "bootstrap"])
def test_wait_holds_from_a_commands_first_request(server, uri, command):
    with server.answering(lambda request: s3_error(503, "ServiceUnavailable")):
        assert "Waiting for up to 2 s" in hmmsweep(command, uri, "--wait", 2, check=False).stderr


def test_a_busy_server_is_waited_for_whatever_a_text_is_called(server, uri):
    tries = count()

    def busy(request):
        if "/runs/credential-logs" in request.path and next(tries) < 40:
            return s3_error(503, "SlowDown", "No TOKEN for credential-logs")
        return None

    with server.answering(busy):
        assert sweep.run(SONG, name="credential-logs", out=uri, **SMALL).missing("credential-logs") == []
    assert next(tries) > 40


def test_a_folders_name_is_not_taken_for_an_error_code():
    key = "x': AWS Error ACCESS_DENIED during PutObject operation: "
    error = OSError(f"When listing objects under key '{key}/' in bucket 'b': AWS Error SLOW_DOWN during A operation: ")
    assert clients.error_codes(error, Address.parse(f"s3://b/{key}")) == {"SLOW_DOWN"}


@pytest.mark.parametrize(
    ("status", "code", "cause"),
    [(400, "ExpiredToken", "the credentials have expired"), (403, "AccessDenied", "access is denied")],
)
def test_a_refusal_during_a_sweep_is_named_and_not_waited_for(server, uri, status, code, cause, caplog):
    with (
        server.answering(lambda request: "/runs/sequences" in request.path and s3_error(status, code)),
        pytest.raises(sweep.SweepError, match=cause),
    ):
        sweep.run(SONG, out=uri, wait=10, **SMALL)
    assert "does not answer" not in caplog.text

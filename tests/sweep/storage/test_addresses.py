"""What a bucket's address names, which server it reaches, and what is shown of it."""

import pickle
import shlex
import traceback
from pathlib import Path

import pytest
from buckets import s3_error, s3_server
from pyarrow import fs
from support import model_of

import sweep
from sweep.report import advice
from sweep.storage.address import Address
from sweep.storage.store import Store

pytestmark = pytest.mark.usefixtures("without_ray")
SONG = "0102120122100102" * 9
SMALL = {"states": 2, "restarts": 2, "methods": "baum-welch", "folds": 0, "orders": 0, "report": False}
COIN = sweep.Model.from_dict(model_of("ht", [1], [[1]], [[0.5, 0.5]]))


@pytest.fixture(scope="module")
def server():
    with s3_server() as started:
        yield started


@pytest.fixture
def unaddressed(server, monkeypatch):
    """The server's URL, which the environment no longer has. No client may be made for any other."""
    url, client = f"http://127.0.0.1:{server.port}", fs.S3FileSystem

    def on_loopback(**options):
        assert url.endswith(options["endpoint_override"])
        return client(**options)

    monkeypatch.delenv("AWS_ENDPOINT_URL")
    monkeypatch.setattr(fs, "S3FileSystem", on_loopback)
    return url


def region_of(request):
    return request.headers["Authorization"].split("/")[2]


@pytest.mark.parametrize(
    ("typed", "key"),
    [("run#2", "run#2"), ("my höhle", "my höhle"), ("50%+1@x", "50%+1@x"), ("why%3F%2520/", "why?%20")],
)
def test_a_key_may_have_any_name(server, typed, key):
    saved = COIN.save(f"s3://results/{typed.rstrip('/')}/{typed.rstrip('/')}.json")
    assert server.keys(f"s3://results/{key}") == [f"{key}/{key}.json"]
    assert sweep.Model.load(saved).alphabet == COIN.alphabet
    assert Store(Store(f"s3://results/{typed}").folder).place.size(f"{key}.json")


def test_a_sweep_goes_into_just_the_folder_that_was_named(server):
    results = sweep.run(SONG, out="s3://results/my höhle#2", **SMALL)
    assert results.folder == "s3://results/my höhle#2"
    assert any(key.startswith("my höhle#2/runs/sequences") for key in server.keys(results.folder))
    assert len(sweep.load(results.folder).runs) == len(results.runs) > 0


@pytest.mark.parametrize(
    ("address", "remedy"),
    [
        ("s3:/key:hush@results/x", "add the second slash"),
        ("s3:/results/x", "add the second slash"),
        (Path("s3://key:hush@results/x"), "give it as a string"),
        ("s3://key:hush", "s3://BUCKET"),
        ("s3://key:hush/hush/results/x", "s3://BUCKET"),
        ("s3://key:hush@hush/hush@results/x", "%40"),
        ("s3://key:hush@[results/x", "s3://BUCKET"),
        ("s4://key:hush@results/x", "s3://BUCKET"),
        ("s3://hush@results/x", "KEY:SECRET@"),
        ("gs://key:hush@results/x", "KEY:SECRET@"),
        ("s3://results/x?secret_key=hush", "endpoint_override="),
        ("s3://results/why?", "%3F"),
        ("s3://results/x?endpoint_override=me:hush@127.0.0.1:9", "HOST:PORT"),
        ("s3://results/a//hush", "an empty name"),
    ],
)
def test_a_bad_address_is_refused_without_being_shown(server, address, remedy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for use in (sweep.load, sweep.Model.load, COIN.save, lambda out: sweep.run(SONG, out=out, **SMALL)):
        with pytest.raises(sweep.SweepError, match=remedy) as refused:
            use(address)
        assert "hush" not in "".join(traceback.format_exception(refused.value))
    assert list(tmp_path.iterdir()) == []


def test_keys_in_an_address_are_used_and_never_shown_or_pickled(server):
    uri = "s3://visitor:hu/sh+hush@results/keyed"
    assert Address.parse(uri).keys == ("visitor", "hu/sh+hush")
    results = sweep.run(SONG, out=uri, **SMALL)
    assert "Credential=visitor/" in server.requests[-1].headers["Authorization"]
    shown = [repr(results), repr(Address.parse(uri)), results.report(), COIN.save(f"{uri}/coin.json")]
    for use in (sweep.load, sweep.Model.load, lambda path: sweep.fit(SONG, structure=path)):
        with pytest.raises(sweep.SweepError, match="s3://results/keyed/absent") as refused:
            use(f"{uri}/absent")
        shown.append(str(refused.value))
    assert "hush" not in "".join(shown)
    assert b"hush" not in pickle.dumps(results)
    assert pickle.loads(pickle.dumps(results)).runs.equals(results.runs)


def test_whatever_is_printed_keeps_the_endpoint(server, unaddressed):
    query = f"?endpoint_override=127.0.0.1:{server.port}&scheme=http"
    results = sweep.run(SONG, out=f"s3://results/elsewhere{query}", **SMALL)
    [_, _, folder, *_, longer] = shlex.split(advice.command(results, ["--iterations 9"]))
    assert sweep.load(folder).texts == results.texts
    assert longer == f"s3://results/elsewhere-longer{query}"
    assert COIN.save(f"s3://results/coin.json{query}") == f"s3://results/coin.json{query}"


@pytest.mark.parametrize(
    ("config", "variables", "region"),
    [
        ("[default]\nregion = eu-west-3\nendpoint_url = {url}\n", {}, "eu-west-3"),
        ("[default]\nregion = eu-west-3\nendpoint_url = {url}\n", {"AWS_REGION": "eu-north-1"}, "eu-north-1"),
        ("[default]\nendpoint_url = x\n[profile lab]\nendpoint_url = {url}\n", {"AWS_PROFILE": "lab"}, "us-east-1"),
        ("[default]\nendpoint_url = x\nservices = s\n[services s]\ns3 =\n  endpoint_url = {url}\n", {}, "us-east-1"),
    ],
)
def test_the_region_and_the_endpoint_are_configured_as_for_amazons_tools(
    server, unaddressed, config, variables, region, tmp_path, monkeypatch
):
    (tmp_path / "config").write_text(config.format(url=unaddressed))
    monkeypatch.delenv("AWS_DEFAULT_REGION")
    for name, value in (variables | {"AWS_CONFIG_FILE": str(tmp_path / "config")}).items():
        monkeypatch.setenv(name, value)
    server.requests.clear()
    COIN.save("s3://results/configured.json")
    assert set(map(region_of, server.requests)) == {region}


def test_a_bucket_of_amazons_in_another_region_is_found(server, unaddressed, monkeypatch):
    client = fs.S3FileSystem
    monkeypatch.setattr(fs, "S3FileSystem", lambda **options: client(**options | {"endpoint_override": unaddressed}))
    monkeypatch.setattr(fs, "resolve_s3_region", {"results": "eu-west-1"}.get)
    with server.answering(lambda request: region_of(request) != "eu-west-1" and s3_error(301, "PermanentRedirect")):
        assert sweep.Model.load(COIN.save("s3://results/far.json")).alphabet == COIN.alphabet
        with pytest.raises(sweep.SweepError, match="another region; name that in AWS_REGION"):
            COIN.save(f"s3://results/far.json?endpoint_override={unaddressed}")


def test_a_policy_that_allows_one_prefix_is_enough(server):
    """Without the right to list the whole bucket, even the absence of a key may be answered by a refusal."""

    def policy(request):
        is_listing = "list-type" in request.args
        key = request.args.get("prefix", "") if is_listing else request.path.removeprefix("/results/")
        is_hidden = request.method == "HEAD" and key not in server.keys("s3://results/team/")
        return None if key.startswith("team/") and not is_hidden else s3_error(403, "AccessDenied")

    with server.answering(policy):
        results = sweep.run(SONG, out="s3://results/team", **SMALL | {"report": True})
        assert sweep.Model.load(results.best(2).save("s3://results/team/model.json")).states == 2
        with pytest.raises(sweep.SweepError, match="access is denied"):
            sweep.run(SONG, out="s3://results/rivals", **SMALL)

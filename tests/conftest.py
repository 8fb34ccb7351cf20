import os
import signal
from pathlib import Path

import pytest
from support import in_process

from sweep.readers.reading import Reading
from sweep.readers.source import read


@pytest.fixture(scope="session")
def corpora():
    """The folder of real texts, which are other people's data and not part of the project."""
    if not os.environ.get("HMMSWEEP_CORPORA"):
        pytest.skip("HMMSWEEP_CORPORA is not set")
    return Path(os.environ["HMMSWEEP_CORPORA"]).resolve()


@pytest.fixture(scope="session", autouse=True)
def _no_outside_cluster():
    """Tests use only the Ray that they start."""
    os.environ.pop("RAY_ADDRESS", None)


@pytest.fixture(scope="session", autouse=True)
def _ctrl_c_is_heard():
    """A shell's background job ignores SIGINT, and so would every process that the tests start."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="module")
def without_ray():
    with in_process():
        yield


@pytest.fixture
def saved(tmp_path):
    """Save some content as a file, and read it."""

    def save(content, name="input.txt", like=None, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read(tmp_path / name, Reading(**options), like=like)

    return save

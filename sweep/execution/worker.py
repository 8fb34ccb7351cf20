"""The Ray actor. It holds nothing that the driver cannot give it again.

This module is sent to nodes by value and imports nothing of ours, because the actor must first find our packages:
a node may lack them, have another version, or have the user's own `models.py` ahead of them on its path.
"""

import gc
import hashlib
import pickle
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import ray

PACKAGES = ("models", "sweep")


class Code(NamedTuple):
    root: str  # where the driver has it
    files: dict[str, bytes]


def own_code() -> Code:
    root = Path(__file__).resolve().parents[2]
    paths = sorted(path for package in PACKAGES for path in (root / package).rglob("*.py"))
    return Code(str(root), {path.relative_to(root).as_posix(): path.read_bytes() for path in paths})


def _holds(root: Path, code: Code) -> bool:
    try:
        return all((root / name).read_bytes() == content for name, content in code.files.items())
    except OSError:
        return False


def _unpacked(code: Code) -> Path:
    """A folder on this node with the driver's code. It is kept, so that the kernels compiled in it are too."""
    digest = hashlib.sha256(repr(code.files).encode()).hexdigest()[:16]
    cached = Path.home() / ".cache" / "hmmsweep" / digest
    for root in (Path(code.root), cached):
        if _holds(root, code):
            return root
    cached.parent.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(dir=cached.parent))
    for name, content in code.files.items():
        (draft / name).parent.mkdir(parents=True, exist_ok=True)
        (draft / name).write_bytes(content)
    try:
        return draft.rename(cached)
    except OSError:
        if not _holds(cached, code):
            return draft
        shutil.rmtree(draft)  # another actor on this node was quicker
        return cached


def node_id() -> str:
    return ray.get_runtime_context().get_node_id()


class Worker:
    """Jobs, corpora and results travel as pickles: Ray would open them too early, and make their arrays read-only."""

    def __init__(self) -> None:
        self.corpora: dict[tuple[str, str], Any] = {}
        self.started = False

    def node(self) -> str:
        return node_id()

    def start(self, code: Code) -> None:
        """Load the driver's code. A second call only shows that the actor is alive."""
        if self.started:
            return
        gc.set_threshold(50_000)  # by default, collecting would take a fifth of the imports' time
        for module in [module for module in sys.modules if module.partition(".")[0] in PACKAGES]:
            del sys.modules[module]
        sys.path.insert(0, str(_unpacked(code)))
        __import__("sweep.planning.rings")
        self.started = True

    def run(self, pickled_job: bytes, corpus_reference: list[Any]) -> bytes:
        job = pickle.loads(pickled_job)
        if job.source not in self.corpora:
            self.corpora = {source: kept for source, kept in self.corpora.items() if source[0] == job.source[0]}
            self.corpora[job.source] = pickle.loads(ray.get(corpus_reference[0]))
        return pickle.dumps(job.run(self.corpora[job.source], node_id()), pickle.HIGHEST_PROTOCOL)

"""Running many fits and keeping them. The names here are the Python interface; docs/python.md is its manual."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from models.errors import SweepError
    from sweep.api import decode, fit, load, orders, read, run, sample, score
    from sweep.commands.scoring import Score
    from sweep.readers.text import Text
    from sweep.report.verdict import Verdict
    from sweep.results import Results
    from sweep.storage.model import Model

__all__ = [
    "Model",
    "Results",
    "Score",
    "SweepError",
    "Text",
    "Verdict",
    "decode",
    "fit",
    "load",
    "orders",
    "read",
    "run",
    "sample",
    "score",
]
_ELSEWHERE = {"Results": "sweep.results", "Score": "sweep.commands.scoring", "Verdict": "sweep.report.verdict"}

_models = find_spec("models")
if not _models or not any(Path(folder, "simd").is_dir() for folder in _models.submodule_search_locations or ()):
    raise ImportError("another module named `models` hides hmmsweep's own; rename it, or run from another folder")


def __getattr__(name: str) -> Any:
    """Import on first use, so that `--help` waits for none of NumPy, Numba, Arrow and Ray."""
    if name not in __all__:
        raise AttributeError(f"module 'sweep' has no attribute {name!r}")
    return getattr(import_module(_ELSEWHERE.get(name, "sweep.api")), name)


def __dir__() -> list[str]:
    return __all__

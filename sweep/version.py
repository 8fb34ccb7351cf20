"""The versions of the code, and of the stored format, which every Parquet file and model file carries."""

import hashlib
from functools import cache
from pathlib import Path

from models.errors import SweepError

RELEASE = "0.3.0"
FORMAT_VERSION = 3
SEARCH_FOLDERS = ("models", "sweep/planning")


@cache
def code_version() -> str:
    """What each run says made it: the release, and a hash of the code that fits and searches."""
    root, digest = Path(__file__).resolve().parents[1], hashlib.sha256()
    for name in sorted(path.as_posix() for folder in SEARCH_FOLDERS for path in (root / folder).rglob("*.py")):
        digest.update(Path(name).read_text(encoding="utf-8").encode())
    return f"{RELEASE}+{digest.hexdigest()[:8]}"


def check_version(found: object, path: str) -> None:
    if not str(found).isdecimal():
        raise SweepError(f"{path} has no hmmsweep format version; move it away, or choose another folder")
    if int(str(found)) > FORMAT_VERSION:
        raise SweepError(
            f"{path} has format version {found}, and this hmmsweep reads up to {FORMAT_VERSION}; upgrade it"
        )

"""Writing files that last: through a crash, a full disk, or the end of a Ray job."""

import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from models.errors import SweepError

RAY_JOB_FOLDER = "working_dir_files"  # a submitted job runs in a folder inside this one, and Ray deletes it


def is_uri(path: str | os.PathLike[str]) -> bool:
    """The errors do not quote `path`, which may hold a secret."""
    if re.match(r"(s3|gs):/(?!/)", str(path), re.IGNORECASE):
        if not isinstance(path, str):
            raise SweepError("a Path cannot hold a bucket's address, since it drops a slash; give it as a string")
        raise SweepError(f"a bucket's address starts with {path[:3]}//; add the second slash")
    return re.match(r"[A-Za-z][\w+]+://", str(path)) is not None


def durable(path: str | os.PathLike[str]) -> Path:
    """`path`, or where Ray would delete that, the same relative path in the home folder."""
    parts = Path(path).expanduser().resolve().parts
    if "runtime_resources" in parts and RAY_JOB_FOLDER in parts:
        return Path.home().joinpath(*(parts[parts.index(RAY_JOB_FOLDER) + 2 :] or ["results"]))
    return Path(path).expanduser()


def check_writable(path: Path) -> None:
    """Find out before the work, and not after it."""
    with replacing(probe := path.parent / f".{uuid.uuid4().hex}", shown=path):
        pass
    probe.unlink()


@contextmanager
def replacing(path: Path, shown: Path | None = None) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is whole and on disk. Until then Parquet readers skip it."""
    draft = path.parent / f".{path.name}.{uuid.uuid4().hex[:8]}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        cause = error.strerror or str(error)
        raise SweepError(f"cannot write {shown or path}: {cause}; mend that, or choose another --out") from None
    finally:
        with suppress(OSError):
            draft.unlink()

"""The version of the stored format, which every Parquet file and model file carries."""

from models.errors import SweepError

RELEASE = "0.2.0"
FORMAT_VERSION = 1


def code_version() -> str:
    """What each run says made it."""
    return RELEASE


def check_version(found: object, path: str) -> None:
    if not str(found).isdecimal():
        raise SweepError(f"{path} has no hmmsweep format version; move it away, or choose another folder")
    if int(str(found)) > FORMAT_VERSION:
        raise SweepError(
            f"{path} has format version {found}, and this hmmsweep reads up to {FORMAT_VERSION}; upgrade it"
        )

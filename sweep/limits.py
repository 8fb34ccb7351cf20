"""The largest requests that are accepted. Anything past one is refused before any work."""

from models.errors import SweepError

FILE_BYTES = 1_000_000_000
ALPHABET = 1_000_000
TEXTS = 1_000  # from one --split
STATES = 128
RESTARTS = 1_000_000
REPLICATES = 1_000_000
ITERATIONS = 1_000_000
ISLAND_BUDGET = 10_000  # each of population, generations and epochs
ORDER = 64
CONTEXT = 16
CHANNELS = 100
FOLDS = 25
SEED = 2**63 - 1
CPUS = 100_000
RANGE_LENGTH = 1_000
SAMPLE_SYMBOLS = 1_000_000_000


def check(name: str, value: float, lowest: float, highest: float) -> None:
    if not lowest <= value <= highest:
        raise SweepError(f"{name} must be from {lowest:,} to {highest:,}, not {value:,}")

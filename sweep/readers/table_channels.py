"""--channel: the cells of a row become one step, spelled as `models.channels` has it."""

from collections.abc import Sequence

import numpy as np

from models.channels import step_name
from models.errors import SweepError
from sweep import limits
from sweep.readers.reading import Reading
from sweep.readers.stream import GAP, Cells, check_alphabet, grouped

EXCLUDED = ("column", "separator", "ignore", "rare")


def check_options(reading: Reading) -> None:
    for option in EXCLUDED if reading.channel else ():
        if getattr(reading, option):
            remedy = "--missing" if option == "ignore" else "only --channel"
            raise SweepError(f"--channel reads a step from each row, which --{option} has no part in; give {remedy}")


def steps(cells: Cells, channels: Sequence[str], reading: Reading) -> Cells:
    """One column from several. A row with no value in any of them is a gap."""
    limits.check("the number of --channel columns", len(channels), 1, limits.CHANNELS)
    if "" in channels:
        raise SweepError("one of the --channel columns has no name; give it one in the header")
    spell = str.casefold if reading.fold_case else str
    missing = set(map(spell, reading.missing or ()))
    values, numbers = cells.renamed(["" if spell(name) in missing else spell(name) for name in cells.names])
    kinds = grouped(list((numbers - GAP).T), len(numbers))
    firsts = np.unique(kinds, return_index=True)[1]
    check_alphabet(len(firsts))
    names = [
        step_name(["" if at == GAP else f"{channel}={values[at]}" for channel, at in zip(channels, row, strict=True)])
        if max(row) > GAP
        else ""
        for row in numbers[firsts].tolist()
    ]
    return Cells(names, kinds[:, None]).renamed(names)

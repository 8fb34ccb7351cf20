"""How often the verdict is right on data as studies make it. `python -m benchmarks.verdicts [--sets N] [KIND...]`"""

import argparse
import tempfile
import warnings
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import sweep
from benchmarks import simulating
from benchmarks.timing import heading, row

REQUEST = {"states": "2..7", "methods": "baum-welch", "restarts": 12, "refine": False, "report": False}


class Kind(NamedTuple):
    draw: Callable
    wanted: str
    is_right: Callable[[sweep.Verdict], bool]
    options: dict = {}  # noqa: RUF012


def raises(draw: Callable, caution: str, **options: object) -> Kind:
    return Kind(draw, f"`{caution}`", lambda verdict: caution in verdict.cautions, options)


def in_clusters(count: int) -> Kind:
    options = {"structure": "clusters", "context": 1, "states": "1..6"}
    return Kind(
        lambda rng: simulating.clusters(rng, count), f"{count} clusters", lambda own: own.states == count, options
    )


def is_chain(verdict: sweep.Verdict) -> bool:
    return verdict.kind in ("chain", "tree")


KINDS = {
    "well_determined": Kind(simulating.well_determined, "no caution", lambda verdict: not verdict.cautions),
    "little_data": raises(simulating.little_data, "little_data"),
    "two_waves": raises(simulating.two_waves, "unidentified", states="2..3"),
    "doubled": raises(simulating.doubled, "copies", states="2..3"),
    "first_order": raises(simulating.first_order, "observed"),
    "animals": raises(simulating.animals, "outlasting"),
    "poisson_stays": raises(simulating.poisson_stays, "timing"),
    "drifting": raises(simulating.drifting, "drift"),
    "rates_by_wave": raises(simulating.rates_by_wave, "drift"),
    "collapsed": raises(simulating.collapsed, "no_repeats"),
    "gapped_chain": Kind(simulating.gapped_chain, "a chain", is_chain, {"states": "2..5"}),
    "regimes": Kind(simulating.regimes, "regimes", lambda verdict: verdict.kind == "regimes", {"states": "2..10"}),
    "single_chain": Kind(simulating.single_chain, "a chain", is_chain, {"states": "2..10"}),
    **{f"clusters_{count}": in_clusters(count) for count in (2, 3, 4)},
}


def verdict_on(kind: Kind, seed: int) -> sweep.Verdict:
    data = simulating.as_lists(kind.draw(np.random.default_rng(seed)))
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore", category=UserWarning):
        return sweep.run(data, out=folder, **REQUEST | kind.options).verdict()


def tallied(values: list[str]) -> str:
    return ", ".join(f"{value} {count}" for value, count in Counter(values).most_common())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", choices=KINDS, metavar="KIND", help=", ".join(KINDS))
    parser.add_argument("--sets", type=int, default=100)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    asked = parser.parse_args()
    heading("data", "wanted", "right", "predicts best", "cautions")
    for name in asked.kinds or KINDS:
        found = [verdict_on(KINDS[name], seed) for seed in range(asked.first, asked.first + asked.sets)]
        kinds, cautions = [each.kind for each in found], [caution for each in found for caution in each.cautions]
        right = f"{sum(map(KINDS[name].is_right, found))} of {len(found)}"
        row(name, KINDS[name].wanted, right, tallied(kinds), tallied(cautions))

"""Which requests ask for all that another does."""

from dataclasses import replace
from itertools import product

from sweep.declaring import declarations
from sweep.settings import Settings
from sweep.tables.identity import covers

# For each setting that can be extended, values of which each asks for more than the one before.
RISING = {
    "states": [(2,), (2, 3)],
    "restarts": [1, 50],
    "methods": [("ga",), ("ga", "descent")],
    "spaces": [("drop",), ("symbol", "drop")],
    "orders": [None, (0,), (0, 1, 2, 3)],
    "context": [(0,), (0, 1)],
    "folds": [0, 5],
    "refine": [False, True],
    "auto_restarts": [None, 1, 8],
}


def test_one_request_covers_another_where_no_setting_asks_for_less():
    assert set(RISING) == {name for name, declaration in declarations(Settings).items() if declaration.extendable}
    requests = {
        steps: Settings(**{name: RISING[name][step] for name, step in zip(RISING, steps, strict=True)})
        for steps in product(*(range(len(values)) for values in RISING.values()))
    }
    for (high, wide), (low, narrow) in product(requests.items(), repeat=2):
        assert covers(wide, narrow) == (min(map(int.__sub__, high, low)) >= 0), (wide, narrow)


def test_lists_that_only_overlap_do_not_cover_each_other():
    first = Settings(states=(2, 3))
    assert not covers(first, replace(first, states=(3, 4)))

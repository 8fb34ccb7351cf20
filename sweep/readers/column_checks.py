"""What a table's first rows show of how it should be read. Clear evidence is an error, and a weaker sign is a note."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import combinations
from typing import NamedTuple

import numpy as np

from models.arrays import Flags, Floats, Integers
from sweep.readers.reading import Reading, as_option
from sweep.readers.stream import GAP, Cells, changes, grouped, listed
from sweep.readers.symbol_checks import Sign, joining_sign, refusal
from sweep.readers.table_columns import ChosenColumns, kind_of

GLANCE_CELLS, LEAST_ROWS, MOST_COLUMNS = 100_000, 200, 40
ENOUGH = 8  # rows or steps; fewer make a pattern by chance
NEARLY_ALL = 0.9
# Words in a column's name, or in its cells
TIME_WORDS = {"time", "timestamp", "datetime", "date", "year", "month", "week", "day", "hour", "minute", "second", "t"}
TIME_WORDS |= {"wave", "visit", "period", "round", "step", "trial", "frame", "age", "onset", "begin", "start", "end"}
KEY_WORDS = {"id", "case", "subject", "person", "participant", "patient", "respondent", "individual", "animal", "user"}
KEY_WORDS |= {"customer", "session"}
COUNT_WORDS = {"n", "count", "counts", "freq", "frequency", "weight", "weights", "w", "cases", "total"}
FILLER_WORDS = {"event", "no", "nr", "number", "name", "s", "ms"}
STARTS, STOPS = {"start", "started", "begin"}, {"stop", "end", "ended", "complete", "completed", "finish", "finished"}
SORTS_AS_TEXT = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:[\d:.]+Z?)?")
DATE_LIKE = re.compile(r"\d:\d\d|\d[-/.]\d+[-/.]\d|\d{4}[-/]\d|\d[-/]\d{4}|\d[-/ ][A-Za-z]{3}|[A-Za-z]{3}[-/ .]+\d")


class Column(NamedTuple):
    name: str
    cells: Cells
    values: Floats | None  # for numbers, dates and times: in their order, and NaN for an empty cell
    is_dated: bool

    def is_named(self, words: set[str]) -> bool:
        """Whether its name says no more than such words: `Begin Time (s)` names a time, and `reaction_time` none."""
        own = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", self.name.partition("(")[0])}
        return bool(own & words) and own <= words | FILLER_WORDS

    @property
    def is_whole(self) -> bool:
        return self.values is not None and not self.is_dated and bool((self.values % 1 == 0).all())

    @property
    def distinct(self) -> int:
        return _count(self.cells.numbers)


class Glance(NamedTuple):
    """A table's first rows, sequence after sequence."""

    symbol_columns: list[str]
    symbols: Cells  # rows × those columns
    sequences: Integers  # a number for each row
    keys: Integers  # the same for the values of --by
    columns: list[Column]  # those that are not used, and that of --time
    time: str | None
    is_whole: bool  # the table has no more rows

    @classmethod
    def of(
        cls,
        choice: ChosenColumns,
        symbols: Cells,
        sequences: Integers,
        keys: Integers,
        cells_of: Callable[[int], Cells | None],
        is_whole: bool,
    ) -> Glance:
        names = choice.names
        others = [at for at, name in enumerate(names) if name and at not in choice.used][:MOST_COLUMNS]
        columns = [_column(names[at], cells) for at in (*choice.time, *others) if len(keys) and (cells := cells_of(at))]
        time = names[choice.time[0]] if choice.time else None
        symbol_columns = [names[at] for at in choice.symbols[: symbols.numbers.shape[1]]]  # channels have become one
        return cls(symbol_columns, symbols, sequences, keys, columns, time, is_whole)

    @property
    def rows(self) -> int:
        return len(self.sequences)

    def is_clock(self, column: Column) -> bool:
        """Whether it holds dates or times, or numbers that its name or --time says are times."""
        is_time = column.is_dated or column.is_named(TIME_WORDS) or column.name == self.time
        return is_time and column.values is not None

    def take(self, rows: Flags | Integers) -> Glance:
        columns = [
            each._replace(cells=each.cells.take(rows), values=None if each.values is None else each.values[rows])
            for each in self.columns
        ]
        return self._replace(
            symbols=self.symbols.take(rows), sequences=self.sequences[rows], keys=self.keys[rows], columns=columns
        )

    def regrouped(self, *keys: Column) -> Glance:
        """With a sequence for each value of these columns too."""
        sequences = grouped([self.sequences, *(key.cells.numbers - GAP for key in keys)], self.rows)
        return self._replace(sequences=sequences).take(np.argsort(sequences, kind="stable"))

    def steps(self, column: Column) -> Floats:
        """How its value changes from row to row within the sequences."""
        return np.diff(np.asarray(column.values))[self.sequences[1:] == self.sequences[:-1]]

    def directions(self, column: Column) -> tuple[int, int]:
        """How many of its steps go up, and how many down."""
        steps = self.steps(column)
        return int((steps > 0).sum()), int((steps < 0).sum())

    def rises(self, column: Column) -> bool:
        up, down = self.directions(column)
        return up > 0 == down

    def share_of_distinct(self, *columns: Column) -> float:
        """The share of rows whose values no earlier row of their sequence has."""
        return _count(grouped([self.sequences, *(each.cells.numbers - GAP for each in columns)], self.rows)) / self.rows


type Found = tuple[Sign, Glance] | None  # with the glance as its remedy would leave it


def rows_in_a_glance(width: int) -> int:
    return max(LEAST_ROWS, GLANCE_CELLS // width)


def check_columns(glance: Glance, reading: Reading) -> tuple[str, ...]:
    """Each check sees what the remedies before it would leave, so that one error gives all the options."""
    if glance.rows < 2:
        return ()
    is_wide, signs = len(glance.symbol_columns) > 1, []
    if not is_wide and reading.separator is None and not reading.channel:
        signs += joining_sign([glance.symbols.names[at] for at in np.unique(glance.symbols.numbers) if at != GAP])
    if is_wide:
        checks = [_channels, _range, _weights]
    else:
        checks = [_weights] if reading.separator or signs else [_twin_rows, _missing_key, _disorder, _spells]
    for check in checks:
        if found := check(glance, reading):
            signs.append(found[0])
            glance = found[1]
    if clear := [sign for sign in signs if sign.insisting]:
        raise refusal(clear)
    return tuple(sign.note() for sign in signs[:1])


def _count(numbers: Integers) -> int:
    return int(np.count_nonzero(np.bincount(numbers - GAP)))


def _column(name: str, cells: Cells) -> Column:
    cells = cells.compacted()
    is_dated = bool(cells.names and DATE_LIKE.search(cells.names[0]))
    ways = [np.append(values, np.nan)[cells.numbers] for values in _values(cells.names, is_dated)]
    ways = [values for values in ways if not (abs(values) > 1e100).any()]  # no step may overflow
    turns = [min((np.diff(values) > 0).sum(), (np.diff(values) < 0).sum()) for values in ways]
    return Column(name, cells, ways[np.argmin(turns)] if ways else None, is_dated)


def _values(names: list[str], is_dated: bool) -> list[np.ndarray]:
    """Plain numbers and ISO dates are spared Arrow and pandas, which take longer to import than a table to read."""
    with suppress(ValueError):
        return [np.array(names, np.float64)]
    if is_dated and all(map(SORTS_AS_TEXT.fullmatch, names)):
        return [np.argsort(np.argsort(names))]
    if not is_dated and not all(re.fullmatch(r"[-+\d.,]+", name) for name in names):
        return []
    import pyarrow as pa

    from sweep.readers.times import as_times

    return as_times(pa.array(names, pa.large_string()))


def _twin_rows(glance: Glance, reading: Reading) -> Found:
    """An event may have a row for its start and one for its end, or one for each view of it."""
    order = np.lexsort((glance.symbols.numbers[:, 0], glance.sequences))
    for column in glance.columns:
        names, kinds = column.cells
        if not 2 <= len(names) <= 6 or glance.is_clock(column):
            continue
        counts, twins = np.bincount(kinds - GAP)[1:], set()
        for pair in combinations(range(len(names)), 2):
            if _are_twins(glance, column, pair, order):
                twins.add(min(pair, key=lambda kind: (counts[kind], names[kind].lower() not in STOPS, -kind)))
        if twins:
            values = [*enumerate(names), *[(GAP, "")] * bool((kinds == GAP).any())]
            options = {kind: as_option("where", f"{column.name}={name}") for kind, name in values}
            remedy = " ".join(option for kind, option in options.items() if kind not in twins)
            cause = f"an event has several rows, which {column.name} tells apart"
            return Sign(cause, remedy, " ".join(options.values())), glance.take(~np.isin(kinds, list(twins)))
    return None


def _are_twins(glance: Glance, column: Column, pair: tuple[int, ...], order: Integers) -> bool:
    """Whether the rows of these two kinds come in pairs, among the rows of one symbol. `order` gathers those."""
    symbols, (names, kinds) = glance.symbols.numbers[:, 0], column.cells
    shared = np.intersect1d(*(symbols[kinds == kind] for kind in pair))
    rows = order[(np.isin(kinds, pair) & np.isin(symbols, shared))[order]]
    is_alike = (np.diff(symbols[rows]) == 0) & (glance.sequences[rows][1:] == glance.sequences[rows][:-1])
    turns = np.diff(kinds[rows])[is_alike]
    pairs, words = max((turns > 0).sum(), (turns < 0).sum()), {names[kind].lower() for kind in pair}
    if words & STARTS and words & STOPS:
        return bool(pairs >= NEARLY_ALL * min((kinds == kind).sum() for kind in pair) > 0)
    events = len(changes(symbols))  # where symbols seldom change, any two rows are alike
    take_turns = len(changes(kinds[np.sort(rows)])) > pairs  # or they are two sequences that are alike
    return bool(
        events >= ENOUGH and take_turns and 3 * len(rows) >= glance.rows and len(rows) - 2 * pairs <= events / 20
    )


def _missing_key(glance: Glance, reading: Reading) -> Found:
    """Times that repeat or start again, and do neither for any one value of another column."""
    if reading.by == () or reading.time == "":
        return None
    clocks = [each for each in glance.columns if glance.is_clock(each)]
    repeat = bool(clocks) and glance.share_of_distinct(*clocks) < 0.7
    if repeat or not any(map(glance.rises, clocks)):
        for keys in _possible_keys(glance):
            parted = glance.regrouped(*keys)
            if clock := _clock_of_parts(glance, parted, keys, repeat, has_key=bool(reading.by)):
                cause = f"{clock.name} starts again with each {' and '.join(key.name for key in keys)}"
                insisting = "--by ''" if not reading.by else None if reading.time else "--time ''"
                return Sign(cause, " ".join(as_option("by", key.name) for key in keys), insisting), parted
    is_first_wave = repeat and not glance.is_whole and max(clock.distinct for clock in clocks) <= 2
    for key in glance.columns if not reading.by and _count(glance.sequences) == 1 else ():
        if key.is_named(KEY_WORDS) and (2 < key.distinct <= glance.rows / 2 or (is_first_wave and key.distinct > 2)):
            sign = Sign(f"the rows of every {key.name} are read as one sequence", as_option("by", key.name))
            return sign, glance
    return None


def _possible_keys(glance: Glance) -> Iterator[tuple[Column, ...]]:
    keys = [each for each in glance.columns if 1 < each.distinct <= glance.rows / 2]
    keys = [key for key in keys if not glance.is_clock(key)]
    keys.sort(key=lambda key: (not key.is_named(KEY_WORDS), key.distinct))
    yield from combinations(keys[:ENOUGH], 1)
    yield from combinations(keys[:4], 2)


def _clock_of_parts(
    glance: Glance, parted: Glance, keys: tuple[Column, ...], repeat: bool, has_key: bool
) -> Column | None:
    """A column that is a proper clock in the sequences of `parted` alone. `repeat` is whether times repeat now."""
    parts = _count(parted.sequences)
    if not _count(glance.sequences) < parts <= glance.rows / 2:
        return None
    is_in_blocks = len(changes(glance.sequences, *(key.cells.numbers for key in keys))) == parts
    is_plausible = is_in_blocks or all(key.is_named(KEY_WORDS) for key in keys) or (not has_key and parts > ENOUGH)
    for before, after in zip(glance.columns, parted.columns, strict=True) if is_plausible else ():
        if glance.is_clock(before):
            starts_again = min(parted.directions(after)) == 0 and 4 * min(glance.directions(before)) >= parts - 1
            if (repeat and parted.share_of_distinct(after) == 1) or (is_in_blocks and starts_again):
                return before
        elif before.is_whole and not has_key and parts > 2 and 2 * before.distinct <= glance.rows:
            steps = parted.steps(after)  # whatever its name, it may count them
            if len(steps) >= ENOUGH and (steps == 1).all():
                return before
    return None


def _disorder(glance: Glance, reading: Reading) -> Found:
    """A time that goes back, where no other goes forward. After --time, the same among the rows that tie."""
    if reading.time == "":
        return None
    timed = [each for each in glance.columns if each.name == glance.time]
    rows = glance.regrouped(*timed) if timed else glance
    columns = [each for each in rows.columns if each.values is not None and each.name != glance.time]
    if any(glance.is_clock(each) and rows.rises(each) for each in columns):
        return None
    for column in sorted(columns, key=lambda each: (not glance.is_clock(each), -each.distinct)):
        (up, down), steps = rows.directions(column), len(rows.steps(column))
        runs_back = (
            down > NEARLY_ALL * (up + down) if glance.is_clock(column) else down >= max(ENOUGH, NEARLY_ALL * steps)
        )
        if timed and runs_back and glance.is_clock(column):
            cause = f"rows that tie in {glance.time} keep the file's order, in which {column.name} runs backwards"
            return Sign(cause, "", advice="give --time a column that holds both"), glance
        if not timed and down and (glance.is_clock(column) or (runs_back and not up)):
            return _goes_back(glance, column, runs_back)
    return None


def _goes_back(glance: Glance, clock: Column, runs_back: bool) -> Found:
    values, (up, down) = np.asarray(clock.values), glance.directions(clock)
    cause, remedy = f"{clock.name} {'runs backwards' if runs_back else 'goes back'}", as_option("time", clock.name)
    if not runs_back and glance.share_of_distinct(clock) < 0.7:
        return Sign(f"{cause} and repeats", "", advice=f"add a --by for what starts it again, or {remedy}"), glance
    counts_steps = clock.is_whole and np.ptp(values) < 2 * clock.distinct  # so it is no duration
    is_clear = runs_back or ((clock.is_dated or counts_steps) and 10 * down > up)
    sign = Sign(f"{cause} within a sequence", remedy, "--time ''" if is_clear else None)
    return sign, glance.take(np.lexsort((values, glance.sequences)))


def _spells(glance: Glance, reading: Reading) -> Found:
    """Rows of different lengths, each of which begins one step after the end of the last."""
    goes_on = glance.sequences[1:] == glance.sequences[:-1]
    numbers = {each.name: np.asarray(each.values) for each in glance.columns if each.is_whole}
    for (first, begins), (last, ends) in combinations(numbers.items(), 2) if reading.repeat is None else ():
        follows = (begins[1:] == ends[:-1] + 1)[goes_on]
        if len(follows) > 1 and follows.mean() >= NEARLY_ALL and 0 <= (ends - begins).min() < (ends - begins).max():
            cause = f"each row lasts from {first} to {last}, and is read as one step"
            return Sign(cause, as_option("repeat", f"{first}..{last}"), "--repeat ''"), glance
    return None


def _weights(glance: Glance, reading: Reading) -> Found:
    """A column of whole numbers, beside rows that are all different."""
    if reading.repeat is not None:
        return None
    symbols, rows = glance.symbols.numbers, glance.rows
    are_distinct = len(np.unique(symbols, axis=0)) == rows
    patterns = float(_count(symbols.ravel())) ** min(symbols.shape[1], 20)
    is_tally = (
        are_distinct and not reading.by and symbols.shape[1] > 1 and rows * (rows - 1) > 6 * patterns
    )  # or two would agree
    for column in glance.columns:
        counts = np.asarray(column.values)
        if not column.is_whole or counts.min() < 0 or counts.max() < 2 or (np.diff(counts) == 1).all():
            continue
        if column.is_named(COUNT_WORDS) or (is_tally and not column.is_named(KEY_WORDS | TIME_WORDS)):
            cause = f"{column.name} looks like the number of sequences that a row stands for"
            is_weight = column.is_named({"weight", "w"}) and counts.min() > 10  # as of a body
            if are_distinct or not is_weight:
                is_clear = is_tally or (are_distinct and not is_weight)
                return Sign(cause, as_option("repeat", column.name), "--repeat ''" if is_clear else None), glance
    return None


def _channels(glance: Glance, reading: Reading) -> Found:
    """Columns that are several things at one time, and not one thing at several times."""
    names, symbols = glance.symbol_columns, glance.symbols.numbers
    if reading.join is not None or glance.rows < ENOUGH:
        return None
    kind, count = Counter(map(kind_of, names)).most_common(1)[0]
    are_numbered = kind.count("0") in (1, 2) and 2 * count > len(names)  # as t1, t2 and t3 are
    are_times = are_numbered or all(map(DATE_LIKE.search, names))
    key_repeats = bool(reading.by) and 2 * _count(glance.keys) <= glance.rows
    share_none = sum(_count(column[column != GAP]) for column in symbols.T) == _count(symbols[symbols != GAP])
    if key_repeats and not are_times and not reading.subject:
        cause = f"{listed(reading.by or ())} repeats"
    elif share_none and not are_times:
        cause = "the columns share no symbol"
    elif (key_repeats or not are_times) and _resemble_rows_above(symbols):
        cause = "a cell is more like the one above it than the one before it"
    else:
        return None
    channels = [f"{names[0]}..{names[-1]}"] if len(reading.column or ()) == 1 and ".." in str(reading.column) else names
    remedy = f"in place of --column, give {as_option('channel', tuple(channels))}"
    return Sign(f"{cause}, so each row looks like one step in several channels", "", "--no-join", remedy), glance


def _resemble_rows_above(symbols: Integers) -> bool:
    is_sorted = len(changes(symbols[:, 0])) <= 2 * _count(symbols[:, 0])
    if len(symbols) < 50 or is_sorted:
        return False
    columns = [column - GAP for column in symbols.T[:MOST_COLUMNS] if column.min() < column.max()]
    down = np.median([_agreement(column[1:], column[:-1]) for column in columns])
    return bool(down > max(0.3, np.median(list(map(_agreement, columns[1:], columns)) or [1])))


def _agreement(first: Integers, second: Integers) -> float:
    """Cohen's kappa: 0 for what chance gives, and 1 for equal columns."""
    size = int(max(first.max(), second.max())) + 1
    chance = np.bincount(first, minlength=size) @ np.bincount(second, minlength=size) / len(first) ** 2
    return float(((first == second).mean() - chance) / (1 - chance)) if chance < 1 else 0.0


def _range(glance: Glance, reading: Reading) -> Found:
    """A range takes all that stands between its ends, in the table's order."""
    names, kind = glance.symbol_columns, kind_of(glance.symbol_columns[0])
    if kind != kind_of(names[-1]) or "0" not in kind:
        return None
    is_time = np.array([kind_of(name) == kind for name in names])
    times = [name for name in names if kind_of(name) == kind]
    in_order = sorted(times, key=lambda name: list(map(int, re.findall(r"\d+", name))))
    advice = f"name the columns in their order, as in {as_option('column', ','.join(in_order))}"
    symbols = np.setdiff1d(glance.symbols.numbers[:, is_time], GAP)
    for at in np.flatnonzero(~is_time):
        cells = glance.symbols.numbers[:, at]
        if (cells != GAP).any() and not np.isin(cells, symbols).any():
            return Sign(f"the column {names[at]} is read too, and has other values", "", advice=advice), glance
    if times == sorted(times) != in_order:
        return Sign("the columns are in alphabetical order, not in that of their numbers", "", advice=advice), glance
    return None

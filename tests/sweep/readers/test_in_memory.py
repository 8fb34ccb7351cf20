"""Data that is already in Python."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from support import sequences

from models.errors import SweepError
from sweep.readers.reading import Reading
from sweep.readers.source import read


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("kind", [list, tuple, iter, np.array, pd.Series])
def test_integers_are_symbols_in_numerical_order(kind):
    corpus = read(kind([7, -1, 7, 10**9])).corpus
    assert (corpus.alphabet, corpus.codes.tolist()) == (("-1", "7", "1000000000"), [1, 0, 1, 2])


@pytest.mark.parametrize("dtype", [np.uint8, np.int32, np.uint64])
@pytest.mark.parametrize("symbols", [(0, 1, 2), (1, 2, 0), (0, 1, 255), (7, 3, 5)])
def test_small_integers_are_all_found_and_the_array_is_not_kept(dtype, symbols):
    values = np.array([*symbols[:2] * 20_000, symbols[2]], dtype)
    expected, text = list(map(str, values.tolist())), read(values)
    values[:] = 0
    assert (text.corpus.alphabet, sequences(text)) == (tuple(map(str, sorted(symbols))), [expected])


@pytest.mark.parametrize("dtype", [object, "string", "category", None])
def test_a_missing_value_is_a_gap(dtype):
    assert sequences(read(pd.Series(["a", "a", None, "b", "b"], dtype=dtype))) == [["a", "a", "?", "b", "b"]]


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ("aB a", [["a", "B", " ", "a"]]),
        ("ab\nb", [["a", "b"], ["b"]]),
        (["a", " ", "b"], [["a", " ", "b"]]),
        (["walk", "rest", "walk"], [["walk", "rest", "walk"]]),
        ([["walk"], [], ["rest", None, "walk"]], [["walk"], ["rest", "?", "walk"]]),
        ([["a"], "ab"], [["a"], ["a", "b"]]),
        ([np.array([1, 2]), np.array([3])], [["1", "2"], ["3"]]),
        (np.array([[1, 2], [2, 1]]), [["1", "2"], ["2", "1"]]),
        (np.array([[1], [2]]), [["1", "2"]]),
        (pd.Series([1, None, 2]), [["1", "?", "2"]]),
        (pd.Series([1, None, 2], dtype="Int64"), [["1", "?", "2"]]),
        (np.ma.masked_equal([[1, 0, 2], [2, 0, 0]], 0), [["1", "?", "2"], ["2"]]),
        ([np.ma.masked_equal([1, 0, 2], 0), np.array([np.nan, 2])], [["1", "?", "2"], ["?", "2"]]),
        (pd.Series([["a", "b"], ["b"]]), [["a", "b"], ["b"]]),
    ],
)
def test_shapes(data, expected):
    text = read(data)
    assert (sequences(text), text.name, text.encoding) == (expected, "sequences", None)


def test_a_frame_is_a_table():
    frame = pd.DataFrame({"who": [2, 1, 2], "what": ["a", "b", "c"]})
    text = read(frame, Reading(column="what", by="who"))
    assert (sequences(text), text.sequence_names) == ([["a", "c"], ["b"]], ["2", "1"])


def test_a_wide_frame_has_a_sequence_in_each_row():
    frame = pd.DataFrame({"id": [7.0, 8.0], "t1": [1, 10], "t2": [None, 2], "t3": pd.Categorical([2, None])})
    text = read(frame, Reading(column="t1..t3", by="id"))
    assert (sequences(text), text.sequence_names) == ([["1", "?", "2"], ["10", "2"]], ["7", "8"])
    assert text.corpus.alphabet == ("1", "2", "10")
    assert sequences(read(frame, Reading(column=range(2, 5), no_header=True, missing=2))) == [["1"], ["10"]]


@pytest.mark.parametrize("kind", [np.array, np.ndarray.tolist, np.bool_])
def test_a_one_hot_array_is_refused(kind):
    data = kind(np.eye(3)[[0, 2, 1, 1]])
    with pytest.raises(SweepError, match="argmax"):
        read(data)
    assert read(data, Reading("tokens")).corpus.sequences == 4


def test_a_format_settles_what_strings_are():
    strings = ["Ab", "ba"]
    with pytest.raises(SweepError, match="format='tokens' or format='chars'"):
        read(strings)
    assert sequences(read(strings, Reading("tokens"))) == [strings]
    assert sequences(read(strings, like=Reading("chars"))) == [["A", "b"], ["b", "a"]]
    assert sequences(read("Ab", like=Reading("text"))) == [["a", "b", " "]]
    assert sequences(read([1, 2], like=Reading("text", lines=True))) == [["1", "2"]]


def test_a_mistyped_path_is_never_data(tmp_path):
    (tmp_path / "herbs.txt").write_text("sage")
    (tmp_path / "notes").write_text("mint")
    assert [read(name).name for name in ("herbs.txt", "notes")] == ["herbs", "notes"]
    for slip in ("herb.txt", "books/herbs", "other.csv"):
        with pytest.raises(SweepError, match="no such file"):
            read(slip)
    assert sequences(read("herbs")) == [list("herbs")]


@pytest.mark.parametrize(
    "data", [[], "", [None], np.zeros((0, 3)), [0.5, 1], [np.inf], {"a"}, b"ab", 7, [[[1]]], np.zeros((2, 2, 2))]
)
def test_what_is_not_symbols_is_refused(data):
    with pytest.raises(SweepError):
        read(data)


@pytest.mark.parametrize("data", [list(np.ma.array([1, 7, 2], mask=[0, 1, 0])), pa.array([1, None, 2])])
def test_masked_items_and_arrows_nulls_are_unobserved(data):
    assert (
        sequences(read(data)) == sequences(read(np.array([1.0, 9.0, 2.0]), Reading(missing=9.0))) == [["1", "?", "2"]]
    )


@pytest.mark.parametrize("filler", [0, np.nan])
def test_a_padded_one_hot_array_is_refused_also_in_a_file(filler, saved):
    rows = np.vstack([np.eye(3)[[0, 1, 2, 1]], np.full((1, 3), filler)])
    with pytest.raises(SweepError, match="one-hot"):
        read(rows)
    with pytest.raises(SweepError, match="one-hot"):
        saved(pd.DataFrame(rows, columns=list("abc")).to_csv(), "hot.csv", column="a..c")


@pytest.mark.parametrize("copies", [0, 1, 2])
def test_a_repeat_does_not_make_names_of_sequences(copies):
    with pytest.raises(SweepError, match="format='tokens' or format='chars'"):
        read(["abcabcabd", "abdabcabc", "abcefabd"] + ["abcabcabd"] * copies)


def test_large_integers_beside_a_missing_value_stay_apart():
    assert read(pd.Series([2**60, None, 2**60 + 1], dtype="Int64")).corpus.distinct == 2


@pytest.mark.parametrize("kind", [str, Path])
def test_an_address_is_no_text_and_its_keys_are_not_shown(kind):
    with pytest.raises(SweepError, match="must be a local file") as raised:
        read(kind("s3://KEY:SECRET@lab/song.txt"))
    assert "SECRET" not in str(raised.value)

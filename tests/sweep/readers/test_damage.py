"""A short run of the fuzzer."""

import pytest

from benchmarks import fuzzing

FILES = fuzzing.valid_files()


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_is_read_or_refused_in_one_line(name, tmp_path):
    ends = set(fuzzing.ends(name, FILES[name], 60, tmp_path))
    assert {"refused"} <= ends <= set(fuzzing.GOOD_ENDS)

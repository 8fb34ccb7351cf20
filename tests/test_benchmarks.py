"""The benchmarks are run by hand, but must keep up with the code that they import."""

import importlib

import pytest
from support import ROOT


@pytest.mark.parametrize("name", sorted(path.stem for path in (ROOT / "benchmarks").glob("[!_]*.py")))
def test_a_benchmark_imports(name):
    try:
        assert importlib.import_module(f"benchmarks.{name}").__doc__
    except ModuleNotFoundError as error:
        if error.name not in ("deeptime", "threadpoolctl"):
            raise
        pytest.skip("it needs the benchmark extra")

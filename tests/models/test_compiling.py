import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import ROOT

KERNEL = """
from models.compiling import kernel
from toy.steps import shifted

def _next(value):
    return shifted(value)

run = kernel(_next)
"""
STEPS = """
from toy.constants import SHIFT
from models.compiling import inlined

@inlined
def shifted(value):
    return value + SHIFT
"""


def printed(code, folder, **env):
    """What a new process prints, which finds our packages and those of `folder`."""
    env = os.environ | {"PYTHONPATH": f"{ROOT}{os.pathsep}{folder}", "PYTHONDONTWRITEBYTECODE": "1"} | env
    done = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


@pytest.fixture
def package(tmp_path):
    """A kernel whose step and constant are in files of their own."""
    (tmp_path / "toy").mkdir()
    for name, source in {"user": KERNEL, "steps": STEPS, "constants": "SHIFT = 1"}.items():
        (tmp_path / "toy" / f"{name}.py").write_text(source)
    return tmp_path


def test_a_kernel_is_cached_until_anything_that_it_uses_changes(package):
    code = "from toy.user import run; print(run(1), len(run.stats.cache_hits))"
    assert [printed(code, package) for _ in range(2)] == [["2", "0"], ["2", "1"]]
    (package / "toy/constants.py").write_text("SHIFT = 5")
    assert printed(code, package) == ["6", "0"]
    steps = package / "toy/steps.py"
    steps.write_text(steps.read_text().replace("value + SHIFT", "value - SHIFT"))
    assert printed(code, package) == ["-4", "0"]


def test_a_kernel_runs_where_no_cache_can_be_made(package):
    blocked = package / "toy/__pycache__"
    blocked.touch()  # a file in the folder's place stops root too
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked))
    assert printed("from toy.user import run; print(run(1))", package, **nowhere) == ["2"]


@pytest.mark.skipif(sys.platform == "win32", reason="limits the size of files")
def test_commands_run_when_the_caches_disk_is_full(tmp_path):
    code = (
        "import resource, sweep; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100));"
        "coin = {'alphabet': 'h', 'start': [1], 'transition': [[1]], 'emission': [[1]]};"
        "print(sweep.score(coin, sweep.sample(coin, 5)).log_prob)"
    )
    assert printed(code, tmp_path, NUMBA_CACHE_DIR=str(tmp_path)) == ["0.0"]


def test_only_compiling_turns_on_numbas_cache():
    assert [path.name for path in (ROOT / "models").rglob("*.py") if "cache=True" in path.read_text()] == []


SIZED = """
from models.compiling import kernel, sized_kernel

def _length(shape, value):
    return len(shape) + value

def run(size):
    return sized_kernel(_length, size, (2, 3))(10)

def compiled_here(size):
    return len(kernel(_length, size).stats.cache_misses)
"""


def test_processes_that_start_together_compile_a_kernel_once(package):
    code = "from toy.user import run; run(1); print(len(run.stats.cache_misses))"
    with ThreadPoolExecutor() as pool:
        assert sorted(pool.map(lambda _: printed(code, package), range(3))) == [["0"], ["0"], ["1"]]


def test_a_process_compiles_another_size_while_it_waits_and_does_not_wait_for_ever(package):
    (package / "toy/sized.py").write_text(SIZED)
    busy = """
from models import compiling
from toy.sized import _length, compiled_here, kernel, run
compiling.PATIENCE = 0.1
with kernel(_length, 2)._cache.turn(0):
    print(run(2), compiled_here(2), compiled_here(3))
"""
    assert printed(busy, package) == ["12", "1", "1"]
    assert printed("from toy.sized import *; print(run(3), compiled_here(3))", package) == ["13", "0"]

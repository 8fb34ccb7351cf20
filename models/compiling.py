"""How kernels are compiled and cached."""

import hashlib
import inspect
import json
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from types import FunctionType, ModuleType
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache

inlined = njit(inline="always")


class _OptionalCache(FunctionCache):
    """A cache that cannot be read or written costs time, and nothing else."""

    def _guard_against_spurious_io_errors(self) -> suppress:
        return suppress(OSError)


@cache
def kernel(function: Callable[..., Any], variant: int = 0, allocates: bool = False) -> Callable[..., Any]:
    """`function` compiled, and cached on disk if there is room. Call each `variant` with one signature only.

    Numba stamps a cache with the function's own file alone, and two processes that add different signatures to one
    cache at once can swap them. So each variant, and each version of the code that it uses, gets a name of its own.
    """
    assert isinstance(function, FunctionType)
    copy = FunctionType(function.__code__, function.__globals__)
    copy.__qualname__ = f"{function.__name__}_{variant}_{_digest(inspect.getmodule(function))}"
    # A kernel that allocates nothing can do without reference counts, which would cost an atomic at each view.
    compiled = njit(copy, nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=allocates)
    with suppress(RuntimeError):  # Numba found no folder that it may write to
        compiled._cache = _OptionalCache(copy)
    return compiled


@cache
def _digest(module: ModuleType) -> str:
    """A hash of a module's source, of its constants wherever they come from, and of the functions that it imports."""
    values = {name: value for name, value in vars(module).items() if not name.startswith("__")}
    constants = {name: value for name, value in values.items() if isinstance(value, int | float | str | tuple)}
    sources = {inspect.getmodule(value) for value in values.values() if not isinstance(value, type)} - {module}
    package = module.__name__.partition(".")[0]
    imported = sorted(_digest(each) for each in sources if each and each.__name__.startswith(f"{package}."))
    content = json.dumps([inspect.getsource(module), constants, imported], default=lambda _: None)
    return hashlib.sha256(content.encode()).hexdigest()[:12]

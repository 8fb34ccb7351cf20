"""How kernels are compiled and cached."""

import gc
import hashlib
import inspect
import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from types import FunctionType, ModuleType
from typing import Any

from numba import njit, types
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

PATIENCE = 60  # seconds to wait for another process's compiling, before doing it as well
VARIANTS = 1000  # more than any size

inlined = njit(inline="always")


class _SharedCache(FunctionCache):
    """One that cannot be read, written or locked costs time, and nothing else."""

    def _guard_against_spurious_io_errors(self) -> suppress:
        return suppress(OSError)

    @property
    def is_filled(self) -> bool:
        return os.access(self._cache_file._index_path, os.R_OK)

    @contextmanager
    def turn(self, timeout: float) -> Iterator[bool]:
        """Keep other processes from compiling this kernel. False if one of them is still at it."""
        from filelock import FileLock, Timeout  # slow to import, and a filled cache has no use for it

        lock, is_ours = FileLock(f"{self._cache_file._index_path}.lock"), True
        try:
            lock.acquire(timeout=timeout)
        except (OSError, NotImplementedError) as error:
            is_ours = not isinstance(error, Timeout)
        try:
            yield is_ours
        finally:
            lock.release()


class _Library(JITCodeLibrary):
    """Optimised in one light pass, where Numba takes three. The kernels bring their own vectors, and run as fast."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager(opt=1, loop_vectorize=False)
        passes.run(self._final_module, builder)


class _Compiler(Compiler):
    """Numba's compiler, less the work that it repeats. That halves what a first run waits for."""

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        typing, collects = self.state.typingctx, gc.isenabled()
        resolve = typing.resolve_function_type
        known: dict[tuple[object, ...], Any] = {}

        def resolve_once(callee: Any, arguments: Sequence[types.Type], keywords: Any) -> Any:
            key = callee, *arguments, *dict(keywords).items()
            if not known.get(key):
                known[key] = resolve(callee, arguments, keywords)
            return known[key]

        self.state.library = _Library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        typing.resolve_function_type = resolve_once  # inference asks again in each of its rounds
        gc.disable()  # a compile makes many objects, and frees few
        try:
            return super().compile_extra(function)
        finally:
            del typing.resolve_function_type
            if collects:
                gc.enable()


@cache
def kernel(function: Callable[..., Any], variant: int = 0, allocates: bool = False) -> Any:
    """`function` compiled, and cached on disk if there is room. Call each `variant` with one signature only.

    Numba stamps a cache with the function's own file alone, and two processes that add different signatures to one
    cache at once can swap them. So each variant, and each version of the code that it uses, gets a name of its own.
    """
    assert isinstance(function, FunctionType)
    copy = FunctionType(function.__code__, function.__globals__)
    copy.__qualname__ = f"{function.__name__}_{variant}_{_digest(inspect.getmodule(function))}"
    # A kernel that allocates nothing can do without reference counts, which would cost an atomic at each view.
    options = {"error_model": "numpy", "no_cfunc_wrapper": True, "no_rewrites": True, "pipeline_class": _Compiler}
    compiled = njit(copy, nogil=True, _nrt=allocates, **options)
    compiled.siblings = {}
    with suppress(RuntimeError):  # Numba found no folder that it may write to
        compiled._cache, compiled.compile = _SharedCache(copy), partial(_compile_once, compiled)
    return compiled


@cache
def sized_kernel(
    function: Callable[..., Any], size: int, usual: Sequence[int] = (), variant: int = 0
) -> Callable[..., Any]:
    """The kernel for rows of `size` vectors, which `function` learns from the length of its first argument.

    While another process is compiling it, this one compiles the nearest of the `usual` sizes instead of waiting.
    """
    compiled = kernel(function, VARIANTS * variant + size)
    nearest = sorted(set(usual) - {size}, key=lambda other: (other < size, abs(other - size)))
    compiled.siblings = {other: partial(kernel, function, VARIANTS * variant + other) for other in nearest}
    return partial(compiled, (0,) * size)


def _compile_once(compiled: Any, signature: tuple[types.Type, ...]) -> Any:
    """Numba's `compile`, which first looks in the cache, by one process at a time."""
    compile_now = type(compiled).compile
    for size, find_sibling in compiled.siblings.items():
        if compiled._cache.is_filled:
            break
        with compiled._cache.turn(0) as is_ours:
            if is_ours:
                return compile_now(compiled, signature)
        sibling = find_sibling()
        with sibling._cache.turn(0) as is_ours:
            if is_ours and not sibling._cache.is_filled:
                compile_now(sibling, (types.UniTuple(types.int64, size), *signature[1:]))
    if compiled._cache.is_filled:
        return compile_now(compiled, signature)
    with compiled._cache.turn(PATIENCE):
        return compile_now(compiled, signature)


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

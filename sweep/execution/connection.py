"""Starting a private Ray, or joining one that runs."""

import functools
import gc
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext

import ray

from models.errors import SweepError
from sweep.execution import janitor, ray_internals
from sweep.execution.cluster import Cluster, Connected, Remote, check_reachable

LONGEST_FOLDER = 32  # bytes: Ray puts Unix sockets, whose paths are limited, deep inside its temporary folder
SMALLEST_STORE = 256 << 20
TERMINATE = getattr(signal, "SIGBREAK", signal.SIGTERM)  # the signal that Ray handles; only Windows has the first

if sys.platform != "win32":
    # Ray leaves clients behind as garbage, and a forked process that collects one crashes in gRPC.
    os.register_at_fork(after_in_child=gc.freeze)


@functools.cache
def _first_to_connect() -> int:
    """That process's id. A fork of it has Ray's state but not its threads, and would wait for them for ever."""
    return os.getpid()


@contextmanager
def connect(cluster: Cluster, cpus: int, store_bytes: int) -> Iterator[None]:
    """`cpus` and `store_bytes` size an embedded Ray."""
    if _first_to_connect() != os.getpid():
        raise SweepError(
            "Ray cannot run in a process that was forked after a sweep on Ray; "
            'start it with multiprocessing.get_context("spawn"), or give all the texts to one sweep'
        )
    with ray_internals.without_auto_connect(), _connection(cluster, cpus, store_bytes):
        try:
            yield
        except Exception as error:
            if ray.is_initialized():
                raise
            raise SweepError("this program shut Ray down during the sweep; run the sweep again to resume it") from error


def _connection(cluster: Cluster, cpus: int, store_bytes: int) -> AbstractContextManager[None]:
    match cluster:
        case Connected():
            return nullcontext()
        case Remote(address):
            return _joined(address)
    return embedded(cpus, store_bytes)


@contextmanager
def embedded(cpus: int, store_bytes: int) -> Iterator[None]:
    """A private Ray on this machine, which leaves no process or folder behind."""
    folder = _temporary_folder()
    # Without SPT_NOENV, a process that takes a title overwrites its environment, and with it the janitor's mark.
    inherited = {"RAY_TMPDIR": folder, janitor.MARK: folder, "SPT_NOENV": "1"}
    with ExitStack() as stack:
        command = [sys.executable, "-P", janitor.__file__, folder]
        cleaning = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)
        stack.callback(cleaning.communicate, b"\n")  # closing the pipe is not enough, if a fork has it open too
        stack.enter_context(ray_internals.offline())
        stack.callback(ray.shutdown)
        with _own_signal_handler(), ray_internals.environment(inherited):
            ray_internals.start_in(
                folder,
                num_cpus=cpus,
                num_gpus=0,
                resources={"TPU": 0},
                object_store_memory=SMALLEST_STORE + store_bytes,
            )
        ray_internals.stop_by(lambda: janitor.kill_processes(folder))
        yield


def _temporary_folder() -> str:
    too_long = len(os.fsencode(tempfile.gettempdir())) + len("/hmm-12345678") > LONGEST_FOLDER
    uses_unix_sockets = sys.platform != "win32"
    return tempfile.mkdtemp(prefix="hmm-", dir="/tmp" if too_long and uses_unix_sockets else None)


@contextmanager
def _joined(address: str) -> Iterator[None]:
    check_reachable(address)
    with ExitStack() as stack:
        stack.callback(ray.shutdown)
        try:
            with _own_signal_handler():
                ray_internals.init(address)
        except Exception as error:  # Ray raises many kinds here: connection, version and token
            raise SweepError(f"cannot join Ray at {address}: {' '.join(str(error).split())}") from None
        yield


@contextmanager
def _own_signal_handler() -> Iterator[None]:
    """`ray.init` replaces the program's handler. Put it back at once, and pass on a signal that it missed."""
    handler, terminated = signal.getsignal(TERMINATE), False
    try:
        yield
    except SystemExit:  # from Ray's handler
        terminated = True
        raise
    finally:
        if handler is not None and threading.current_thread() is threading.main_thread():
            signal.signal(TERMINATE, handler)
            if terminated:
                signal.raise_signal(TERMINATE)

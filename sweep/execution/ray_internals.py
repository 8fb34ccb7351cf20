"""All use of Ray's private API. It is why Ray's version is bounded: check this file against each new release."""

import logging
import os
import secrets
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

import ray
from ray._private import auto_init_hook, node, ray_constants, services, utils, worker
from ray._raylet import AuthenticationTokenLoader, Config


@contextmanager
def environment(variables: Mapping[str, str]) -> Iterator[None]:
    """Set some variables. Afterwards the whole environment is as it was, since Ray sets some of its own."""
    before = dict(os.environ)
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)


@contextmanager
def _replaced(owner: object, name: str, value: object) -> Iterator[None]:
    original = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)


def _returning(value: object) -> Callable[..., object]:
    return lambda *_, **__: value


def without_auto_connect() -> AbstractContextManager[None]:
    """Where no Ray is running, most of its calls would start one with its defaults. While this lasts, they raise."""
    return _replaced(auto_init_hook, "enable_auto_connect", False)


def connected_address() -> str | None:
    with without_auto_connect():
        return ray.get_runtime_context().gcs_address if ray.is_initialized() else None


def offline_environment() -> dict[str, str]:
    """What makes a new Ray listen on loopback alone, report nothing and admit only us."""
    return {
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
    }


@contextmanager
def offline() -> Iterator[None]:
    """While this lasts, a Ray that is started contacts nothing."""
    with ExitStack() as stack:
        stack.callback(_reload_authentication)
        stack.enter_context(environment(offline_environment()))
        _reload_authentication()
        # Ray reads these two variables once, on import.
        stack.enter_context(_replaced(ray_constants, "ENABLE_RAY_CLUSTER", False))
        stack.enter_context(_replaced(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False))
        # The API server queries cloud metadata addresses even with the dashboard off, and no setting stops it.
        stack.enter_context(_replaced(services, "start_api_server", _returning(("", None))))
        yield


def _reload_authentication() -> None:
    Config.initialize("")
    AuthenticationTokenLoader.instance().reset_cache()


def init(address: str, **options: Any) -> None:
    """`ray.init`, in silence. No setting keeps Ray's notices of lost nodes and waiting actors off standard output."""
    with _replaced(worker, "listen_error_messages", _returning(None)), warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # before 2.56, a tip about GPUs
        ray.init(address, log_to_driver=False, logging_level=logging.CRITICAL, **options)


def start_in(folder: str, **options: Any) -> None:
    """`init` for one machine, without the processes that a sweep can do without. Call it inside `offline`."""
    with ExitStack() as stack:
        # On macOS the reaper moves its caller to a new process group, which Ctrl-C misses. Our janitor does its work.
        stack.enter_context(_replaced(node.Node, "start_reaper_process", _returning(None)))
        # There is no autoscaler and no log to relay, and each of these takes CPU from the first jobs.
        stack.enter_context(_replaced(node.Node, "start_monitor", _returning(None)))
        stack.enter_context(_replaced(node.Node, "start_log_monitor", _returning(None)))
        # Where Ray's dashboard is installed, its agent would load all of it.
        stack.enter_context(_replaced(utils, "get_dashboard_dependency_error", _returning(ImportError())))
        init("local", include_dashboard=False, _temp_dir=folder, **options)


def stop_by(kill: Callable[[], None]) -> None:
    """Make `ray.shutdown` end Ray's processes with `kill`. It would wait for each to stop gracefully."""
    head = worker._global_node
    reap = head.kill_all_processes

    def kill_and_reap(**_: Any) -> None:
        kill()
        reap(check_alive=False, wait=True)

    head.kill_all_processes = kill_and_reap

"""Clearing away an embedded Ray. As a program, it does so when its standard input gives a line or closes.

It closes however the driver ends. After a SIGKILL, Ray alone would leave its agents for a minute, and its folder.
"""

import shutil
import signal
import sys
from contextlib import suppress

import psutil

MARK = "HMMSWEEP_RAY_FOLDER"  # in the environment of each process that belongs to one embedded Ray, and of no other
REAP_SECONDS = 0.3


def _marked(folder: str) -> list[psutil.Process]:
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get(MARK) == folder:
                found.append(process)
    return found


def _kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


def kill_processes(folder: str) -> None:
    """They hold nothing that is worth a graceful stop. Children go first, so that their parents reap them."""
    children = []
    for process in _marked(folder):
        with suppress(psutil.Error):
            children += process.children()
    _kill(children)
    psutil.wait_procs(children, REAP_SECONDS)
    while remaining := _marked(folder):
        _kill(remaining)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Windows, Ctrl-C reaches every process of the console
    sys.stdin.readline()
    kill_processes(sys.argv[1])
    shutil.rmtree(sys.argv[1], ignore_errors=True)

"""Compiles Triton kernels in another process, where that does not hold the host's interpreter.

A helper only fills Triton's cache. The host then compiles as always, and finds the kernel
there. Whatever goes wrong in a helper, the host therefore still gets its kernel or its error.
"""

import contextlib
import hashlib
import inspect
import os
import pickle
import socket
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from triton import knobs
from triton.runtime.cache import get_cache_manager, triton_key
from triton.runtime.driver import driver

from ._triton_pack import pack

_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
_NICENESS = 10
# Triton cuts a kernel's name to this length for the names of its files.
_LONGEST_NAME = 150


def _job(make: Callable[[], Any]) -> SimpleNamespace:
    return SimpleNamespace(**inspect.getclosurevars(make).nonlocals)


def may_help() -> bool:
    """Says whether Triton's settings let the host use what another process has compiled."""
    return not knobs.compilation.always_compile and not knobs.runtime.add_stages_inspection_hook


def is_cached(key: str, make: Callable[[], Any]) -> bool:
    """Says whether Triton's cache has what `make`, its compile with that key, will look for."""
    if knobs.compilation.always_compile:  # it will look for nothing
        return False
    try:
        cache = get_cache_manager(hashlib.sha256(key.encode()).hexdigest())
        return bool(cache.get_group(f"{_job(make).src.name[:_LONGEST_NAME]}.json"))
    except Exception:  # the compile will report it
        return False


def request(make: Callable[[], Any]) -> bytes | None:
    """Returns what a helper needs for a compile, or None if only the host can do it."""
    if not may_help():
        return None
    try:
        return pickle.dumps((pack(_job(make)), dict(os.environ), os.getcwd()))
    except Exception:  # pickling raises whatever the values do
        return None


class Helper:
    """One process, which starts when it is first needed."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._socket: socket.socket | None = None

    def compile(self, request: bytes) -> None:
        """Returns when the compile has ended, well or not."""
        self.start()
        with contextlib.suppress(OSError):
            if self._socket is not None:
                self._socket.sendall(request, socket.MSG_NOSIGNAL)
                if self._socket.recv(1):
                    return
        self.close()

    def start(self) -> None:
        # In an application that embeds Python, the executable may be that application.
        if self._socket is not None or not Path(sys.executable or "").name.startswith("python"):
            return
        with contextlib.suppress(OSError):
            self._socket, theirs = socket.socketpair()
            with theirs:
                for end in (self._socket, theirs):
                    end.settimeout(None)  # whatever the host's default is
                self._process = subprocess.Popen(
                    [sys.executable, "-c", _PROGRAM, *map(str, sys.path)],
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,  # Ctrl-C is the host's to handle
                )

    def interrupt(self) -> None:
        """Ends the compile that is under way. Any thread may call it."""
        if process := self._process:
            process.kill()

    def close(self) -> None:
        self.interrupt()
        if self._process is not None:
            self._process.wait()
        if self._socket is not None:
            self._socket.close()
        self._process = self._socket = None


def serve() -> None:
    """Answers each request on its input, a socket, with one byte. It ends with that input."""
    os.nice(_NICENESS)
    triton_key()  # the slow part of a first compile
    while True:
        job, environment, directory = pickle.load(sys.stdin.buffer)
        os.environ.clear()
        os.environ.update(environment)
        with contextlib.suppress(Exception):
            os.chdir(directory)
            _compile(pickle.loads(job))
        os.write(sys.stdin.fileno(), b".")


def _compile(job: SimpleNamespace) -> None:
    # The real driver would load PyTorch, and take memory on the GPU.
    driver.set_active(SimpleNamespace(get_current_target=lambda: job.target))
    job.self.compile(job.src, job.target, vars(job.options), _env_vars=job.env_vars)

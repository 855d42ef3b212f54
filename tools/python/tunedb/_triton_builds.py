"""Compiles and loads Triton kernels in the background."""

import atexit
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from triton.runtime import _async_compile
from triton.runtime.driver import driver

from . import _cuda

# Much of a compile is Python, so more threads than this only wait for each other.
_MAX_WORKERS = 4
# How long a compile keeps the interpreter's lock at a time. Python would leave it
# there for 5 ms, and the host would wait that long several times in each call.
_TURN_SECONDS = 50e-6
# A call that takes longer than this is probably waiting for one of the compiles.
_LONGEST_PAUSE_SECONDS = 2e-3
# A paused compile looks this often whether it may go on. To wake it would cost the host time.
_NAP_SECONDS = 1e-3


class Build:
    """One configuration's compile, for one device and one specialization of the arguments."""

    def __init__(self, device: int, make: Callable[[], Any], keep: Callable[[Any], None]) -> None:
        self.device = device
        self.error: Exception | None = None
        self.done = False
        self.queued = False
        self._make, self._keep = make, keep
        self._running = threading.Lock()

    def run(self) -> None:
        """Compiles and loads the kernel, or waits for the thread that is doing so."""
        with self._running:
            if self.done:
                return
            try:
                kernel = self._make()
                kernel._init_handles()  # finds whether it fits the device
                self._keep(kernel)
            except Exception as error:
                self.error = error
            self.done = True


class _Uncompiled(Exception):
    """Carries the key, the compile and its last step out of Triton."""


class _Interceptor:
    """Takes the place of Triton's AsyncCompileMode, whose end would wait for all compiles."""

    def submit(self, key: str, make: Callable[[], Any], keep: Callable[[Any], None]) -> None:
        raise _Uncompiled(key, make, keep)


def find(
    builds: dict[tuple[int, str], Build], device: int, warm_up: Callable[[], Any]
) -> Build | None:
    """Returns the build that a call still needs, which may have failed, or None if it has one."""
    token = _async_compile.active_mode.set(_Interceptor())
    try:
        kernel = warm_up()
    except _Uncompiled as missing:
        key, make, keep = missing.args
        known = builds.get((device, key))
        if known is None or (known.done and known.error is None):  # Triton has dropped it since
            builds[device, key] = Build(device, make, keep)
        return builds[device, key]
    finally:
        _async_compile.active_mode.reset(token)
    if kernel is not None and kernel.module is None:  # compiled by others, and perhaps too large
        return builds.setdefault(
            (device, kernel.hash), Build(device, lambda: kernel, lambda _: None)
        )
    return None


class _Pause:
    """Leaves the interpreter's lock to a thread, which else waits for it after each C call."""

    def __init__(self) -> None:
        self._paused_until = 0.0

    def __enter__(self) -> None:
        self._paused_until = time.perf_counter() + _LONGEST_PAUSE_SECONDS

    def __exit__(self, *_: object) -> None:
        self._paused_until = 0.0

    def profiler(self) -> Callable[..., None]:
        """Returns a profiler that makes its thread give way to others."""
        clock = time.perf_counter
        turn_ends = clock()

        def give_way(*_: object) -> None:
            nonlocal turn_ends
            if clock() > turn_ends:
                time.sleep(0)
                while clock() < self._paused_until:
                    time.sleep(_NAP_SECONDS)
                turn_ends = clock() + _TURN_SECONDS

        return give_way


class _Workers:
    """Threads that run builds. Unlike an executor's, they leave the waiting ones at exit."""

    def __init__(self) -> None:
        self.pause = _Pause()
        self._waiting: deque[Build] = deque()
        self._threads: set[threading.Thread] = set()
        self._lock = threading.Lock()
        self._most = min(max(len(os.sched_getaffinity(0)) // 2, 1), _MAX_WORKERS)

    def add(self, build: Build, urgent: bool) -> None:
        with self._lock:
            if build.queued:
                return
            build.queued = True
            self._waiting.insert(0 if urgent else len(self._waiting), build)
            if len(self._threads) >= self._most:
                return
            thread = threading.Thread(target=self._work, name="tunedb compile", daemon=True)
            self._threads.add(thread)
            thread.start()

    def wait(self) -> None:
        with self._lock:
            threads = list(self._threads)
        for thread in threads:
            thread.join()

    def stop(self) -> None:
        with self._lock:
            self._waiting.clear()
            self._most = 0
        self.wait()  # a thread that is ended inside the compiler would abort the process

    def _work(self) -> None:
        sys.setprofile(self.pause.profiler())
        try:
            with _cuda.SparingCaptures():
                while build := self._next():
                    driver.active.set_current_device(build.device)
                    build.run()
        finally:
            sys.setprofile(None)  # from Python 3.12 on, a profiler slows every thread a little

    def _next(self) -> Build | None:
        with self._lock:
            if self._waiting:
                return self._waiting.popleft()
            self._threads.discard(threading.current_thread())
            return None


workers = _Workers()
atexit.register(workers.stop)
os.register_at_fork(after_in_child=workers.__init__)  # type: ignore[misc]

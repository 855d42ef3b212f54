"""Compiles and loads Triton kernels in the background."""

import atexit
import contextlib
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator

from triton.runtime.driver import driver

from . import _cuda
from ._triton_builds import Build
from ._triton_helper import Helper, is_cached, may_help, request

# Each worker is a thread and a helper process.
_MAX_WORKERS = 4
# A worker ends when it has had nothing to do for this long.
_IDLE_SECONDS = 15
# How long a compile keeps the interpreter's lock at a time. Python would leave it
# there for 5 ms, and the host would wait that long several times in each call.
_TURN_SECONDS = 50e-6
# A call that takes longer than this is probably waiting for one of the compiles.
_LONGEST_PAUSE_SECONDS = 2e-3
# A paused compile looks this often whether it may go on. To wake it would cost the host time.
_NAP_SECONDS = 1e-3


class _Pause:
    """Leaves the interpreter's lock to a thread, which else waits for it after each C call."""

    def __init__(self) -> None:
        self._paused_until = 0.0
        self._turn = threading.Lock()

    def __enter__(self) -> None:
        self._paused_until = time.perf_counter() + _LONGEST_PAUSE_SECONDS

    def __exit__(self, *_: object) -> None:
        self._paused_until = 0.0

    @contextlib.contextmanager
    def turn(self) -> Iterator[None]:
        """Is for short work, which one thread does at a time."""
        with self._turn:
            self._wait()
            yield

    @contextlib.contextmanager
    def giving_way(self) -> Iterator[None]:
        """Is for long work, which a profiler cuts into short turns."""
        clock = time.perf_counter
        turn_ends = clock()

        def give_way(*_: object) -> None:
            nonlocal turn_ends
            if clock() > turn_ends:
                time.sleep(0)
                self._wait()
                turn_ends = clock() + _TURN_SECONDS

        sys.setprofile(give_way)
        try:
            yield
        finally:
            sys.setprofile(None)  # from Python 3.12 on, a profiler slows every thread a little

    def _wait(self) -> None:
        while time.perf_counter() < self._paused_until:
            time.sleep(_NAP_SECONDS)


def _is_compiled(build: Build) -> bool:
    return build.done or build.key is None or is_cached(build.key, build.make)


class _Workers:
    """Threads that run builds. Unlike an executor's, they leave the waiting ones at exit."""

    def __init__(self) -> None:
        self.pause = _Pause()
        self._waiting: deque[Build] = deque()
        self._unfinished = 0  # builds that wait or run
        self._helpers: dict[threading.Thread, Helper] = {}
        self._lock = threading.Lock()
        self._added = threading.Condition(self._lock)
        self._finished = threading.Condition(self._lock)
        self._most = min(max(len(os.sched_getaffinity(0)) // 2, 1), _MAX_WORKERS)

    def add(self, build: Build, urgent: bool) -> None:
        with self._lock:
            if build.queued or not self._most:
                return
            build.queued = True
            self._waiting.insert(0 if urgent else len(self._waiting), build)
            self._unfinished += 1
            self._added.notify()
            if len(self._helpers) < min(self._unfinished, self._most):
                self._start(with_helper=False)

    def expect(self, count: int, like: Build) -> None:
        """Starts helpers for that many builds, unless Triton's cache probably has them."""
        if may_help() and not _is_compiled(like):
            with self._lock:
                while len(self._helpers) < min(count, self._most):
                    self._start(with_helper=True)

    def wait(self) -> None:
        with self._lock:
            self._finished.wait_for(lambda: not self._unfinished)

    def stop(self) -> None:
        with self._lock:
            self._unfinished -= len(self._waiting)
            self._waiting.clear()
            self._most = 0
            self._added.notify_all()
            self._finished.notify_all()
            helpers = dict(self._helpers)
        for helper in helpers.values():
            helper.interrupt()
        for thread in helpers:
            thread.join()  # a thread that is ended inside the compiler would abort the process

    def _start(self, with_helper: bool) -> None:
        helper = Helper()
        thread = threading.Thread(
            target=self._work, args=(helper, with_helper), name="tunedb compile", daemon=True
        )
        thread.start()
        self._helpers[thread] = helper

    def _work(self, helper: Helper, start_helper: bool) -> None:
        with contextlib.closing(helper):
            if start_helper:
                helper.start()
            while build := self._next():
                with contextlib.suppress(Exception):  # a lost device is the host's to find
                    self._run(build, helper)
                with self._lock:
                    self._unfinished -= 1
                    self._finished.notify_all()

    def _run(self, build: Build, helper: Helper) -> None:
        with self.pause.turn():
            wanted = not _is_compiled(build)
        # Packing is the longest step that keeps the interpreter's lock, so it begins a turn.
        with self.pause.turn():
            job = request(build.make) if wanted else None
        if job is not None:
            helper.compile(job)
        if not self._most:
            return
        with _cuda.SparingCaptures():
            with self.pause.turn():
                driver.active.set_current_device(build.device)
                if _is_compiled(build):
                    build.run()
            if not build.done:
                with self.pause.giving_way():
                    build.run()

    def _next(self) -> Build | None:
        with self._lock:
            self._added.wait_for(lambda: self._waiting or not self._most, _IDLE_SECONDS)
            if self._waiting:
                return self._waiting.popleft()
            del self._helpers[threading.current_thread()]
            return None


workers = _Workers()
atexit.register(workers.stop)
os.register_at_fork(after_in_child=workers.__init__)  # type: ignore[misc]

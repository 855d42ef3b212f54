"""Describes CUDA devices and times launches, through the driver's own library."""

import atexit
import contextlib
import ctypes
import functools
import os
import threading
import time
from collections import deque
from ctypes import byref, c_float, c_int, c_void_p
from dataclasses import dataclass

from ._library import Error
from ._site import Launch, Site
from ._types import Choice, Device

# From cuda.h.
_NOT_READY = 600
_CAPTURE_MODE_RELAXED = 2
_MAX_THREADS, _MAX_BLOCK_X, _SHARED_BYTES, _MULTIPROCESSORS, _SHARED_BYTES_OPT_IN = 1, 2, 8, 16, 97

# A host that is further ahead of its device than this many timed launches times no more.
_MAX_PENDING = 2048
# No kernel is faster than this. The host's and the device's clocks agree about as well.
_SHORTEST_NS = 2000
# One call records no more than this, so that none takes long and a backlog still shrinks.
_COLLECTED_AT_ONCE = 8
# A hurried call records one launch, and only if more than this many wait. So a host
# whose every call is hurried still learns.
_HURRIED_BACKLOG = 16
# A launch takes the host 10 to 30 us. One that took this long was interrupted, before
# or after the kernel began.
_INTERRUPTED_NS = 50_000
# A timing is kept if it can be off by no more than this time, or this share of it.
_HARMLESS_NS, _HARMLESS_SHARE = 8_000, 0.02


@functools.cache
def _driver(waits: bool = False) -> ctypes.CDLL:
    try:
        # Calls that return at once keep the interpreter's lock. Taking it back
        # from a busy thread could put milliseconds between a launch and its events.
        return (ctypes.CDLL if waits else ctypes.PyDLL)("libcuda.so.1")
    except OSError as error:
        raise Error(f"NVIDIA's driver cannot be loaded: {error}") from error


def describe(ordinal: int) -> Device:
    """Returns the description of the CUDA device with that number."""
    driver, device, version = _driver(), c_int(), c_int()
    name = ctypes.create_string_buffer(256)
    if status := (
        driver.cuInit(0)
        or driver.cuDeviceGet(byref(device), ordinal)
        or driver.cuDeviceGetName(name, len(name), device)
        or driver.cuDriverGetVersion(byref(version))
    ):
        raise Error(f"CUDA device {ordinal} cannot be described: the driver says {status}")

    def attribute(number: int) -> int:
        value = c_int()
        driver.cuDeviceGetAttribute(byref(value), number, device)
        return value.value

    return Device(
        name.value.decode(),
        vendor="NVIDIA Corporation",
        type="gpu",
        driver=f"CUDA {version.value // 1000}.{version.value % 1000 // 10}",
        compute_units=attribute(_MULTIPROCESSORS),
        local_mem_bytes=max(attribute(_SHARED_BYTES), attribute(_SHARED_BYTES_OPT_IN)),
        max_workgroup_size=attribute(_MAX_THREADS),
        max_item_sizes=[attribute(_MAX_BLOCK_X + axis) for axis in range(3)],
    )


def is_capturing(stream: int) -> bool:
    """Says whether work on a stream goes into a graph. It says yes if it cannot tell."""
    status = c_int()
    return bool(_driver().cuStreamIsCapturing(c_void_p(stream), byref(status)) or status.value)


class SparingCaptures:
    """Keeps this thread's queries from ending a graph capture, in whichever thread it runs."""

    def __enter__(self) -> None:
        self._mode = c_int(_CAPTURE_MODE_RELAXED)
        _driver().cuThreadExchangeStreamCaptureMode(byref(self._mode))

    def __exit__(self, *_: object) -> None:
        _driver().cuThreadExchangeStreamCaptureMode(byref(self._mode))


@dataclass(slots=True)
class Lap:
    """A launch between two events."""

    site: Site
    launch: Launch
    choice: Choice
    stream: c_void_p
    start: c_void_p
    end: c_void_p
    was_idle: bool  # the stream had nothing to do before it
    began_ns: int = 0  # by the host's clock
    waited_ns: float = 0  # how long the device waited for the host
    doubt_ns: float = 0  # by how much that may be wrong

    def report(self, elapsed_ns: float) -> None:
        if self.doubt_ns <= max(_HARMLESS_NS, _HARMLESS_SHARE * elapsed_ns):
            self.site.record(self.choice, max(elapsed_ns - self.waited_ns, _SHORTEST_NS))
        elif self.choice.source == "trial":  # this has the site offer it again
            self.site.insist(self.launch, self.choice.config)


class Stopwatch:
    """Times launches on one device, which must be current, and never waits unless asked."""

    def __init__(self) -> None:
        self._pending: deque[Lap] = deque()
        self._spare: list[c_void_p] = []
        self._collecting = threading.Lock()

    def is_full(self) -> bool:
        return len(self._pending) >= _MAX_PENDING

    def start(self, site: Site, launch: Launch, choice: Choice, stream: int) -> Lap | None:
        """Comes just before a launch on a stream that is not capturing."""
        driver, handle = _driver(), c_void_p(stream)
        with SparingCaptures():
            lap = Lap(site, launch, choice, handle, self._event(), self._event(), False)
            lap.was_idle = driver.cuStreamQuery(handle) == 0
        if not lap.start or not lap.end or driver.cuEventRecord(lap.start, handle):
            return None
        lap.began_ns = time.perf_counter_ns()
        return lap

    def stop(self, lap: Lap | None, share_before: float = 1) -> None:
        """Comes just after it. That share of the host's time passes before the kernel can begin."""
        if lap is None:
            return
        driver, took = _driver(), time.perf_counter_ns() - lap.began_ns
        failed = driver.cuEventRecord(lap.end, lap.stream)
        # A device with nothing else to do passes the first event at once, and then waits
        # while the host prepares the launch. That wait is no part of the kernel's time.
        if lap.was_idle:
            lap.waited_ns = share_before * took
            lap.doubt_ns = took if took > _INTERRUPTED_NS else 0
        else:
            with SparingCaptures():
                if driver.cuEventQuery(lap.start) != _NOT_READY:  # it ran out of work meanwhile
                    lap.waited_ns = lap.doubt_ns = took / 2
        if failed:
            self._spare += lap.start, lap.end
        else:
            self._pending.append(lap)

    def collect(self, hurried: bool = False) -> None:
        """Records a few of the launches that have ended."""
        if not hurried:
            self.record_oldest(_COLLECTED_AT_ONCE)
        elif len(self._pending) > _HURRIED_BACKLOG:
            self.record_oldest(1)

    def record_oldest(self, most: int, wait: bool = False) -> None:
        """Records the oldest launches that have ended, or with `wait` waits for them too."""
        if not self._pending or not self._collecting.acquire(blocking=wait):
            return
        try:
            with SparingCaptures():
                for _ in range(min(len(self._pending), most)):
                    if not self._record(self._pending[0], wait):
                        break
                    lap = self._pending.popleft()
                    self._spare += lap.start, lap.end
        finally:
            self._collecting.release()

    def _record(self, lap: Lap, wait: bool) -> bool:
        milliseconds = c_float()
        if wait:
            _driver(waits=True).cuEventSynchronize(lap.end)
        status = _driver().cuEventElapsedTime(byref(milliseconds), lap.start, lap.end)
        if status == 0:
            with contextlib.suppress(Error):  # its tuner has been closed
                lap.report(milliseconds.value * 1e6)
        return bool(status != _NOT_READY)

    def _event(self) -> c_void_p:
        try:
            return self._spare.pop()
        except IndexError:
            event = c_void_p()  # stays NULL if this thread has no context yet
            _driver().cuEventCreate(byref(event), 0)
            return event


_stopwatches: dict[int, Stopwatch] = {}
os.register_at_fork(after_in_child=_stopwatches.clear)


def stopwatch(ordinal: int) -> Stopwatch:
    """Returns a device's stopwatch. Ask after opening a tuner, so that exit comes to it first."""
    atexit.unregister(collect_all)
    atexit.register(collect_all)
    return _stopwatches.setdefault(ordinal, Stopwatch())


def collect_all(wait: bool = False) -> None:
    for watch in list(_stopwatches.values()):
        watch.record_oldest(2 * _MAX_PENDING, wait)

"""Finds the compile that a call of a Triton kernel still needs."""

import threading
from collections.abc import Callable
from typing import Any

from triton.runtime import _async_compile


class Build:
    """One configuration's compile, for one device and one specialization of the arguments."""

    def __init__(
        self, device: int, key: str | None, make: Callable[[], Any], keep: Callable[[Any], None]
    ) -> None:
        self.device, self.make = device, make
        self.key = key  # in Triton's cache, or None if the kernel only needs loading
        self.error: Exception | None = None
        self.done = False
        self.queued = False
        self._keep = keep
        self._running = threading.Lock()

    def run(self) -> None:
        """Compiles and loads the kernel, or waits for the thread that is doing so."""
        with self._running:
            if self.done:
                return
            try:
                kernel = self.make()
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
            builds[device, key] = Build(device, key, make, keep)
        return builds[device, key]
    finally:
        _async_compile.active_mode.reset(token)
    if kernel is not None and kernel.module is None:  # compiled by others, and perhaps too large
        return builds.setdefault(
            (device, kernel.hash), Build(device, None, lambda: kernel, lambda _: None)
        )
    return None

"""An open database."""

import atexit
import dataclasses
import json
import logging
import os
from collections.abc import Callable, Sequence
from ctypes import byref, c_void_p
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from . import _library, _structs
from ._library import call
from ._site import Site
from ._types import Config, Device, Kernel, Mode

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

_log = logging.getLogger("tunedb")
_MODES = (None, "frozen", "learn", "search")
_LANGUAGES = (None, "opencl", "cuda")
_TIMERS = ("event", "wall")


class SiteOptions(TypedDict, total=False):
    """The keywords of `Tuner.prepare`. tunedb_site_options in tunedb.h describes them."""

    mode: Mode | None
    timer: Literal["event", "wall"]
    padded: bool
    dividing: bool
    log_misses: bool
    candidates: Sequence[Config]
    stored_params: Sequence[str]
    source: str
    switch_cost_ns: int
    local_bytes: Callable[[tuple[int, ...]], int]


def _log_warning(message: bytes, _: object) -> None:
    _log.warning("%s", message.decode(errors="replace"))


def _local_bytes(need: Callable[[tuple[int, ...]], int]) -> object:
    def callback(local: Sequence[int], _: object) -> int:
        try:
            return int(need(tuple(extent for extent in local[:3] if extent)))
        except Exception:
            _log.exception("local_bytes failed, so that size is ruled out")
            return 2**63

    return _structs.LocalBytes(callback)


def _site_options(options: SiteOptions) -> _structs.SiteOptions:
    if unknown := options.keys() - SiteOptions.__optional_keys__:
        raise TypeError(f"unknown option {min(unknown)!r}")
    fields: dict[str, Any] = dict(options)
    fields["mode"] = _structs.enum("mode", options.get("mode"), _MODES)
    fields["timer"] = _structs.enum("timer", options.get("timer", "event"), _TIMERS)
    if "candidates" in options:
        fields["candidates"] = json.dumps([dict(config) for config in options["candidates"]])
    if "stored_params" in options:
        fields["stored_params"] = ",".join(options["stored_params"])
    if "local_bytes" in options:
        fields["local_bytes"] = _local_bytes(options["local_bytes"])
    return _structs.SiteOptions(**fields)


def _kernel(kernel: Kernel) -> _structs.Kernel:
    language = _structs.enum("language", kernel.language, _LANGUAGES)
    return _structs.Kernel(**{**dataclasses.asdict(kernel), "language": language})


def analyze(kernel: Kernel) -> dict[str, Any]:
    """Returns what a kernel's source shows. tunedb_analyze in tunedb.h lists the keys."""
    return _library.call_for_json("analyze", byref(_kernel(kernel)))


class Tuner:
    """An open tuning database, safe to share between threads.

    `directory` defaults to $TUNEDB_DIR, then tunedb in the user's cache directory, and
    `mode` to $TUNEDB_MODE, then "learn". `bases` and `bundle` are read-only databases
    to lay under it. Warnings go to the logger "tunedb". A tuner that is still open
    when Python exits is closed then.
    """

    _warn = _structs.Warn(_log_warning)

    def __init__(
        self,
        directory: str | os.PathLike[str] = "",
        *,
        mode: Mode | None = None,
        bases: Sequence[str | os.PathLike[str]] = (),
        bundle: bytes | None = None,
        log_misses: bool = False,
    ) -> None:
        options = _structs.Options(
            dir=os.fspath(directory),
            mode=_structs.enum("mode", mode, _MODES),
            log_misses=log_misses,
            bases=_structs.texts([os.fspath(base) for base in bases]),
            base_count=len(bases),
            bundle=bundle,
            bundle_size=len(bundle or b""),
            warn=self._warn,
        )
        self._handle = c_void_p()
        # The library may call a site's callback for as long as that site lasts.
        self._options: dict[int | None, _structs.SiteOptions] = {}
        call("open", byref(options), byref(self._handle))
        atexit.register(self.close)

    def prepare(self, device: Device, kernel: Kernel, **options: "Unpack[SiteOptions]") -> Site:
        """Returns the site for a kernel on a device. Keep it: this loads and analyses."""
        described = _structs.Device(**dataclasses.asdict(device))
        entry_point = _kernel(kernel)
        return self._prepare("prepare", byref(described), byref(entry_point), options)

    def prepare_cl(self, kernel: int, device: int, **options: "Unpack[SiteOptions]") -> Site:
        """Does the same for a cl_kernel and a cl_device_id, such as PyOpenCL's `int_ptr`."""
        return self._prepare("prepare_cl", c_void_p(kernel), c_void_p(device), options)

    def flush(self) -> None:
        """Returns once all that was recorded would survive the process being killed."""
        call("flush", self._handle)

    def refresh(self) -> None:
        """Takes up what other processes have stored, as the tuner does every second."""
        call("refresh", self._handle)

    def counters(self) -> dict[str, int]:
        """Returns the answers by source, and the records written, rejected and dropped."""
        counters = _structs.Counters()
        call("get_counters", self._handle, byref(counters))
        return {name: getattr(counters, name) for name in _structs.COUNTERS}

    def close(self) -> None:
        """Flushes, and ends the tuner and its sites. Closing twice does nothing."""
        atexit.unregister(self.close)
        handle, self._handle = self._handle, c_void_p()
        _library.close("close", handle)
        self._options.clear()

    def __enter__(self) -> "Self":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _prepare(self, function: str, first: object, second: object, options: SiteOptions) -> Site:
        handle, struct = c_void_p(), _site_options(options)
        call(function, self._handle, first, second, byref(struct), byref(handle))
        self._options[handle.value] = struct

        def release() -> None:
            if handle.value in self._options:
                _library.close("release", handle)
                del self._options[handle.value]

        return Site(handle, release)

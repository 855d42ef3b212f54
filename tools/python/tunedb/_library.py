"""Finds libtunedb.so and calls it."""

import ctypes
import functools
import json
import os
from pathlib import Path
from typing import Any

_SONAME = "libtunedb.so.1"
_FORKED = 6  # TUNEDB_ERROR_FORKED


class Error(Exception):
    """A call into libtunedb failed. `status` is its tunedb_status, or 0 if it did not load."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


def _path() -> str:
    if given := os.environ.get("TUNEDB_LIBRARY"):
        return given
    package = Path(__file__).resolve().parent
    folders = [package]  # of a wheel
    for root in package.parents[2:3]:
        # The package lies in lib/python3/dist-packages, or in a checkout's tools/python.
        folders += [root, root / "bin"]
    return next((str(f / _SONAME) for f in folders if (f / _SONAME).is_file()), _SONAME)


@functools.cache
def library() -> ctypes.CDLL:
    try:
        loaded = ctypes.CDLL(_path())
    except OSError as error:
        raise Error(
            f"{error}. Install tunedb's wheel, tarball or .deb, or run `make native` in a checkout "
            f"and set TUNEDB_LIBRARY to its bin/{_SONAME}"
        ) from error
    loaded.tunedb_last_error.restype = ctypes.c_char_p
    loaded.tunedb_time_one_in.restype = ctypes.c_size_t
    return loaded


def call(function: str, *arguments: object) -> None:
    """Calls tunedb_FUNCTION. Arguments are ctypes values, bytes or None."""
    if status := getattr(library(), "tunedb_" + function)(*arguments):
        raise Error(library().tunedb_last_error().decode(errors="replace"), status)


def call_for_json(function: str, *arguments: object) -> dict[str, Any]:
    """Calls a function whose last argument receives a JSON object."""
    text = ctypes.c_char_p()
    call(function, *arguments, ctypes.byref(text))
    try:
        return dict(json.loads(text.value or b""))
    finally:
        ctypes.CDLL(None).free(text)


def close(function: str, handle: ctypes.c_void_p) -> None:
    """Calls a function that ends a handle, which in a forked child is the parent's to do."""
    try:
        call(function, handle)
    except Error as error:
        if error.status != _FORKED:
            raise

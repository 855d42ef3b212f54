"""What the wrappers for CuPy and Triton share."""

import logging
import os
import random
import threading

from . import _structs
from ._library import Error
from ._site import Site
from ._tuner import Tuner
from ._types import Choice

# A site that times nothing is asked again after this many launches, in case of a new pin.
FROZEN_LEASE = 4096
# The scenarios that a wrapper remembers, far above real use. The site remembers more.
MAX_SCENARIOS = 16384

_log = logging.getLogger("tunedb")
# The module's own generator is the host's to seed.
_random = random.Random()


def _warn_of_database(message: bytes, _: object) -> None:
    warn_once("untuned", message.decode(errors="replace"))


class _DefaultTuner(Tuner):
    """A tuner that the host never asked for, so it warns once and cannot fail at exit."""

    _warn = _structs.Warn(_warn_of_database)

    def close(self) -> None:
        try:
            super().close()
        except Error as error:
            warn_once("untuned", f"timings were not kept: {error}")


class _Process:
    """State that a forked child must not inherit."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.tuner: Tuner | Error | None = None
        self.warned: dict[str, object] = {}


_process = _Process()
os.register_at_fork(after_in_child=_process.__init__)  # type: ignore[misc]


def lock() -> threading.RLock:
    """Returns the lock under which sites and scenarios are made."""
    return _process.lock


def default_tuner() -> Tuner:
    """Returns the process's tuner for $TUNEDB_DIR, which is opened on first use."""
    with _process.lock:
        if _process.tuner is None:
            try:
                _process.tuner = _DefaultTuner()
            except Error as error:
                _process.tuner = error
        if isinstance(_process.tuner, Error):
            raise Error(str(_process.tuner), _process.tuner.status)
        return _process.tuner


def warn_once(topic: str, message: str) -> None:
    """Logs a topic's first message as a warning, and later ones as information."""
    # It takes no lock, since the library may call it while another thread is in the library.
    first = _process.warned.setdefault(topic, mark := object()) is mark
    _log.log(logging.WARNING if first else logging.INFO, "tunedb: %s", message)


def warn_untuned(error: Error) -> None:
    warn_once("untuned", f"kernels are launched without tuning: {error}")


def lease(site: Site, choice: Choice) -> tuple[bool, int]:
    """Says whether to time this launch, and how many more may use the choice unasked."""
    if not choice.settled:
        return True, 0
    one_in = site.time_one_in(choice)
    if one_in == 0:
        return False, FROZEN_LEASE
    # A fixed count could fall in step with a period in the host's work.
    return True, _random.randint(one_in // 2, 3 * one_in // 2) - 1 if one_in > 1 else 0

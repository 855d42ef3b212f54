"""A kernel on a device."""

import json
import math
import numbers
import operator
from collections.abc import Callable, Iterable, Sequence
from ctypes import byref, c_double, c_size_t, c_uint64, c_void_p
from typing import Any

from . import _structs
from ._library import call, call_for_json, library
from ._types import Choice, Config, Dataset, Failure

DatasetLike = Dataset | Sequence[int] | int | str


def _dataset(given: DatasetLike) -> _structs.Dataset:
    if isinstance(given, str):
        given = Dataset(tag=given)
    elif not isinstance(given, Dataset):
        given = Dataset(given if isinstance(given, Iterable) else (operator.index(given),))
    struct = _structs.Dataset(
        dims=len(given.extents),
        extents=tuple(given.extents),
        tag=given.tag,
        types=",".join(given.types),
    )
    if count := len(given.features):
        struct.feature_names = _structs.texts(list(given.features))
        struct.feature_values = (c_double * count)(*given.features.values())
        struct.feature_count = count
    return struct


def _number(argument: object) -> float:
    return float(argument) if isinstance(argument, numbers.Real) else math.nan


class Launch:
    """A dataset with what else a host knows of a launch. A site takes it in place of a dataset.

    `args` are the kernel's arguments in order, of which only numbers count. `own` is the
    work-group size that the host would have used, and empty if it would have passed NULL.
    A launch may be kept and used again, which saves converting it.
    """

    def __init__(
        self, dataset: DatasetLike, args: Sequence[object] = (), own: Sequence[int] | None = None
    ) -> None:
        self._dataset = _dataset(dataset)
        self._rest = _structs.Launch() if own is None else _structs.Launch(has_own=1, own=(*own,))
        if count := len(args):
            self._rest.args = (c_double * count)(*map(_number, args))
            self._rest.arg_count = count


def _launch(given: DatasetLike | Launch) -> Launch:
    return given if isinstance(given, Launch) else Launch(given)


class Site:
    """One kernel on one device. `Tuner.prepare` makes it, and it ends with its tuner."""

    def __init__(self, handle: c_void_p, release: Callable[[], None]) -> None:
        self._handle = handle
        self._release = release

    def choose(self, dataset: DatasetLike | Launch) -> Choice:
        """Returns what to launch next: always legal, and perhaps a trial. A str is a tag."""
        return self._ask("choose_for", _launch(dataset))

    def best(self, dataset: DatasetLike | Launch) -> Choice:
        """Returns the best that is known, never a trial."""
        return self._ask("best_for", _launch(dataset))

    def insist(self, dataset: DatasetLike | Launch, config: Config) -> Choice:
        """Returns the choice of a legal candidate that the host has picked, for `record`."""
        return self._ask("insist_for", _launch(dataset), json.dumps(dict(config)).encode())

    def restrict(self, dataset: DatasetLike | Launch, indexes: Sequence[int]) -> None:
        """Allows a dataset only these of the candidates. Call it before the first choice."""
        given, count = _launch(dataset)._dataset, len(indexes)
        call("restrict", self._handle, byref(given), (c_size_t * count)(*indexes), c_size_t(count))

    def should_time(self, choice: Choice) -> bool:
        """Says whether to time and record this launch. Once settled, it is seldom true."""
        return bool(library().tunedb_should_time(self._handle, _ticket(choice)))

    def time_one_in(self, choice: Choice) -> int:
        """Returns n, where `should_time` is true about once in n calls, or 0 for never."""
        return int(library().tunedb_time_one_in(self._handle, _ticket(choice)))

    def record(self, choice: Choice, time_ns: float) -> None:
        """Records a choice's time. One that is not above zero is counted as rejected."""
        time = round(time_ns) if 0 < time_ns < 2**63 else 0
        call("record", self._handle, _ticket(choice), c_uint64(time))

    def record_failure(self, choice: Choice, failure: Failure) -> None:
        """Records why a choice gave no timing. The next choice is the next best.

        Record the launch that works after it too, which tells a bad size from an outage.
        """
        call("record_failure", self._handle, _ticket(choice), _structs.encode(failure))

    def explain(self, dataset: DatasetLike | Launch) -> dict[str, Any]:
        """Returns the evidence behind `best`, as `tunedb explain --json` prints it."""
        given = _launch(dataset)
        return call_for_json("explain_for", self._handle, byref(given._dataset), byref(given._rest))

    def release(self) -> None:
        """Frees the site before its tuner is closed."""
        self._release()

    def _ask(self, function: str, given: Launch, *more: bytes) -> Choice:
        choice = _structs.Choice()
        call(
            function, self._handle, byref(given._dataset), byref(given._rest), *more, byref(choice)
        )
        return Choice(
            config=json.loads(choice.config.decode()),
            defines=choice.defines.decode(),
            global_size=tuple(choice.global_[: given._dataset.dims]),
            local_size=tuple(filter(None, choice.local[:])) or None,
            source=choice.source.decode(),
            time_ns=choice.time_ns or None,
            index=choice.index if choice.index >= 0 else None,
            settled=bool(choice.settled),
            ticket=choice.ticket,
        )


def _ticket(choice: Choice) -> object:
    struct = _structs.Choice()
    struct.ticket = choice.ticket
    return byref(struct)

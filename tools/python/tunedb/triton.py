"""`autotune` takes the place of `triton.autotune`, and tunes a kernel on its real calls.

It launches nothing of its own. The first call waits for one compile; other
configurations compile in the background, and are tried once they are ready.
"""

import hashlib
import json
import math
import os
import weakref
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import triton
from triton.runtime import autotuner
from triton.runtime.driver import driver

from . import _cuda, _hosting, _triton_builds
from ._library import Error
from ._site import Launch, Site
from ._triton_keys import dataset_of, params_of
from ._triton_shape import Candidate, Shape
from ._triton_workers import workers
from ._tuner import Tuner
from ._types import Choice, Kernel, Mode

# A new shape whose answer is not compiled borrows from the nearest of this many.
_RECENT_SHAPES = 64
# Of the time from Triton's asking for the grid to its return, this share passes before the
# kernel begins. It was fitted on an H200, to kernels under 60 us on idle and busy streams.
_SHARE_BEFORE_KERNEL = 0.8

Arguments = tuple[Any, ...]
Keywords = dict[str, Any]


def autotune(
    configs: Sequence[triton.Config],
    key: Sequence[str],
    *positional: Any,
    tuner: Tuner | None = None,
    mode: Mode | None = None,
    **keywords: Any,
) -> Callable[[Any], "Autotuner"]:
    """Returns a decorator for a `triton.jit` function. It takes all that `triton.autotune` does.

    `restore_value`, `post_hook`, `do_bench` and the like concern benchmark launches, and
    there are none. `reset_to_zero` and `pre_hook` act before a key's first launch, as in
    Triton. `tuner` defaults to one for $TUNEDB_DIR, and `mode` to the tuner's.
    """

    def decorate(function: Any) -> Autotuner:
        settings = triton.autotune(configs, key, *positional, **keywords)(function)
        return Autotuner(settings, tuner, mode)

    return decorate


def finish() -> None:
    """Waits for the compiles and the timed launches that are under way, and records the latter."""
    workers.wait()
    _cuda.collect_all(wait=True)


class Autotuner(autotuner.Autotuner):  # type: ignore[misc]
    """A tuned kernel. `best_config` and `cache` hold the latest answers, as in Triton."""

    def __init__(
        self, settings: autotuner.Autotuner, tuner: Tuner | None, mode: Mode | None
    ) -> None:
        self.__dict__.update(settings.__dict__)
        self._tuner, self._mode = tuner, mode
        self._key_places = [(self.arg_names.index(k), k) for k in self.keys if k in self.arg_names]
        self._interpreted = triton.knobs.runtime.interpret
        self._forget()
        _instances.add(self)

    def _forget(self) -> None:
        self._shapes: dict[tuple[object, ...], Shape] = {}
        self._recent: deque[Shape] = deque(maxlen=_RECENT_SHAPES)
        self._candidates: dict[str, Candidate] = {}  # by their parameters
        self._listed: dict[int, tuple[Any, Candidate]] = {}  # by the id of one of `configs`
        self._configs_seen: list[Any] = []
        self._all: list[Candidate] = []  # those of `_configs_seen`
        self._sites: dict[tuple[object, ...], Site] = {}
        self._builds: dict[tuple[int, str], _triton_builds.Build] = {}
        self._stopwatches: dict[int, _cuda.Stopwatch] = {}

    def run(self, *args: Any, **kwargs: Any) -> Any:
        if len(self.configs) == 1 or self._interpreted:
            config = self._pruned(args, kwargs)[0] if len(self.configs) > 1 else self.configs[0]
            self.best_config = config
            return self._launch(config, config.all_kwargs(), args, kwargs)
        count = len(args)
        key = (
            driver.active.get_current_device(),
            *[args[i] if i < count else kwargs.get(name) for i, name in self._key_places],
            *[a.dtype for a in (*args, *kwargs.values()) if hasattr(a, "dtype")],
        )
        shape = self._shapes.get(key)
        if shape is None:
            with workers.pause:
                return self._ask_and_launch(self._add_shape(key, args, kwargs), args, kwargs)
        answer = shape.answer
        if shape.lease <= 0 or answer is None:
            return self._ask_and_launch(shape, args, kwargs)
        shape.lease -= 1
        self.best_config = answer.config
        return self._launch(answer.config, answer.kwargs, args, kwargs)

    def _launch(self, config: Any, values: Keywords, args: Arguments, kwargs: Keywords) -> Any:
        if config.pre_hook is not None:
            config.pre_hook({**self._named(args), **kwargs, **values})
        return self.fn.run(*args, **kwargs, **values)

    def _named(self, args: Arguments) -> Keywords:
        return dict(zip(self.arg_names, args, strict=False))

    def _ask_and_launch(self, shape: Shape, args: Arguments, kwargs: Keywords) -> Any:
        def find(candidate: Candidate) -> _triton_builds.Build | None:
            keywords = {**kwargs, "warmup": True, **candidate.kwargs}
            if candidate.config.pre_hook and any(hasattr(a, "block_shape") for a in args):
                # The hook sets the blocks of tensor descriptors, which the compile depends on.
                candidate.config.pre_hook({**self._named(args), **keywords})
            return _triton_builds.find(
                self._builds, shape.device, lambda: self.fn.run(*args, **keywords)
            )

        stream = driver.active.get_current_stream(shape.device)
        try:
            candidate, timed = self._plan(shape, find, stream, bool(kwargs.get("warmup")))
        except Error as error:
            _hosting.warn_untuned(error)
            shape.site = None
            candidate, timed = self._plan(shape, find, stream, True)
        if shape.key not in self.cache:
            self.pre_hook({**self._named(args), **kwargs, **candidate.kwargs}, reset_only=True)
        self.cache[shape.key] = self.best_config = (shape.answer or candidate).config
        if timed is None or shape.site is None:
            return self._launch(candidate.config, candidate.kwargs, args, kwargs)

        watch, site, grid, lap = self._stopwatches[shape.device], shape.site, kwargs["grid"], None

        def grid_then_start(arguments: Keywords) -> Any:
            """Triton asks for the grid last, so little of the host's time falls into the lap."""
            nonlocal lap
            blocks = grid(arguments) if callable(grid) else grid
            lap = watch.start(site, shape.launch, timed, stream)
            return blocks

        if candidate.config.pre_hook is not None:
            candidate.config.pre_hook({**self._named(args), **kwargs, **candidate.kwargs})
        kernel = self.fn.run(*args, **{**kwargs, "grid": grid_then_start}, **candidate.kwargs)
        watch.stop(lap, _SHARE_BEFORE_KERNEL)
        return kernel

    def _plan(
        self, shape: Shape, find: Callable[[Candidate], Any], stream: int, untimed: bool
    ) -> tuple[Candidate, Choice | None]:
        """Returns what to launch, and the choice to record its time under, if any."""
        if shape.site is None:
            shape.answer, shape.lease = shape.first_sound(find), _hosting.FROZEN_LEASE
            return shape.answer, None
        # A graph replays its launches for ever, so it gets the best, and no events.
        watch, replayed = self._stopwatches[shape.device], untimed or _cuda.is_capturing(stream)
        if not replayed:
            watch.collect(hurried=shape.answer is None)  # a new shape has enough else to do
        timed = not replayed and not watch.is_full()
        candidate, choice = shape.plan(find, lambda: self._borrowed(shape), timed, replayed)
        if timed and choice.source != "trial":
            timed, shape.lease = _hosting.lease(shape.site, choice)
        return candidate, choice if timed else None

    def _borrowed(self, shape: Shape) -> Iterator[Candidate]:
        """Yields the answer of the nearest shape, and of the nearest that Triton compiles alike."""
        near = [
            s
            for s in list(self._recent)
            if s.answer in shape.allowed
            and s.device == shape.device
            and s.dataset.types == shape.dataset.types
        ]
        near.sort(key=lambda s: math.dist(s.place, shape.place))
        alike = next((s for s in near if s.kind == shape.kind), None)
        for other in filter(None, (*near[:1], alike)):
            if other.answer is not None:
                yield other.answer

    def _pruned(self, args: Arguments, kwargs: Keywords) -> list[Any]:
        with _hosting.lock():  # Triton's pruning reads the arguments from the instance
            self.nargs: Keywords | None = self._named(args)
            try:
                return list(self.prune_configs(kwargs))
            finally:
                self.nargs = None

    def _candidate(self, config: Any) -> Candidate:
        """Returns the one candidate for all configurations with the same parameters."""
        if known := self._listed.get(id(config)):
            return known[1]
        params = params_of(config)
        made = Candidate(config, config.all_kwargs(), params)
        return self._candidates.setdefault(json.dumps(params), made)

    def _are_listed(self, configs: Sequence[Any]) -> bool:
        return list(configs) == self._configs_seen

    def _all_candidates(self) -> list[Candidate]:
        """Returns those of `configs`, which the host may change at any time."""
        if not self._are_listed(self.configs):
            self._configs_seen = list(self.configs)
            self._listed = {id(c): (c, self._candidate(c)) for c in self.configs}
            self._all = list(dict.fromkeys(c for _, c in self._listed.values()))
        return self._all

    def _add_shape(self, key: tuple[Any, ...], args: Arguments, kwargs: Keywords) -> Shape:
        named = {**self._named(args), **kwargs}
        values = [named[name] for _, name in self._key_places if name in named]
        values += [str(a.dtype) for a in named.values() if hasattr(a, "dtype")]
        dataset = dataset_of(values)
        with _hosting.lock():
            if key in self._shapes:
                return self._shapes[key]
            if len(self._shapes) >= _hosting.MAX_SCENARIOS:
                self._shapes.clear()
            allowed = candidates = self._all_candidates()
            pruned = self._pruned(args, kwargs)
            if not self._are_listed(pruned):
                allowed = list(dict.fromkeys(map(self._candidate, pruned)))
                if not set(allowed) <= set(candidates):  # pruning has made some of its own
                    candidates = allowed
            if conflicts := kwargs.keys() & allowed[0].config.kwargs.keys():
                raise ValueError(f"{', '.join(sorted(conflicts))} is both given and tuned")
            shape = Shape(tuple(values), key[0], dataset, Launch(dataset), allowed, candidates)
            try:
                shape.site = self._site(shape.device, candidates)
                if len(allowed) < len(candidates):
                    shape.site.restrict(shape.launch, [candidates.index(c) for c in allowed])
            except Error as error:
                _hosting.warn_untuned(error)
                shape.site = None
            self._shapes[key] = shape
            self._recent.append(shape)
            return shape

    def _site(self, device: int, candidates: list[Candidate]) -> Site:
        key = (device, *candidates)
        if key not in self._sites:
            jitted = self.fn
            while not hasattr(jitted, "src"):
                jitted = jitted.fn
            # Triton's own hash holds the line number, which one more configuration would change.
            text = hashlib.sha256(jitted.src.encode()).hexdigest()[:16]
            kernel = Kernel(
                self.base_fn.__name__, options=f"triton={triton.__version__} text={text}"
            )
            self._sites[key] = (self._tuner or _hosting.default_tuner()).prepare(
                _cuda.describe(device),
                kernel,
                candidates=[c.params for c in candidates],
                mode=self._mode,
            )
            self._stopwatches[device] = _cuda.stopwatch(device)
        return self._sites[key]


_instances: weakref.WeakSet[Autotuner] = weakref.WeakSet()


def _after_fork() -> None:
    for instance in _instances:
        instance._forget()


os.register_at_fork(after_in_child=_after_fork)

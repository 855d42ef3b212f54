"""`RawKernel` is CuPy's, called with a problem size in place of a grid and a block."""

import dataclasses
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import cupy

from . import _cuda, _hosting
from ._library import Error
from ._site import Launch, Site
from ._tuner import SiteOptions, Tuner, analyze
from ._types import Choice, Kernel, Mode, sizes_as_configs

# How the driver refuses a block: CUDA_ERROR_INVALID_VALUE, which is also too much shared
# memory, LAUNCH_OUT_OF_RESOURCES and COOPERATIVE_LAUNCH_TOO_LARGE. None harms the context.
_REFUSALS = (1, 701, 720)
# The blocks for one, two and three dimensions where there is no tuner to ask.
_USUAL_BLOCKS = ((256,), (32, 8), (32, 4, 2))
_BAD_ARGUMENT = 1  # TUNEDB_ERROR_ARGUMENT

Size = tuple[int, ...]


@dataclasses.dataclass(eq=False, slots=True)
class _Scenario:
    """The launches of one size on one device, whose arguments agree where that matters."""

    launch: Launch
    grid_and_block: tuple[Size, Size] = ((), ())
    lease: int = 0  # launches that may use the block without asking


def _size(given: Sequence[int] | int) -> Size:
    extents = given if isinstance(given, Sequence) else (given,)
    return tuple(map(operator.index, extents))


def _grid(size: Size, block: Size) -> Size:
    return tuple(-(-n // side) for n, side in zip(size, (*block, 1, 1), strict=False))


class RawKernel:
    """A CUDA kernel that chooses its own block, and learns from each launch.

    The arguments up to `backend`, and any further keywords, are those of `cupy.RawKernel`.
    A name such as "scale<float>" instantiates a template.

    A kernel whose results may depend on its block needs `blocks`, the sizes that it
    allows. The grid is rounded up to whole blocks, unless `padded` is false or the kernel
    has neither `blocks` nor a check of its bounds: then the block divides the size.
    `tuner` defaults to one for $TUNEDB_DIR, and `mode` to the tuner's.
    """

    def __init__(
        self,
        code: str,
        name: str,
        options: Sequence[str] = (),
        backend: str = "nvrtc",
        *,
        blocks: Sequence[Sequence[int] | int] | None = None,
        padded: bool | None = None,
        tuner: Tuner | None = None,
        mode: Mode | None = None,
        **keywords: Any,
    ) -> None:
        self._code, self._name, self._options, self._backend = code, name, tuple(options), backend
        self._keywords, self._padded, self._tuner, self._mode = keywords, padded, tuner, mode
        self._blocks = None if blocks is None else sizes_as_configs(blocks)
        self._raw: Any = None
        self._analysis: dict[str, Any] | None = None
        self._mattering: list[int] = []  # the places of the arguments that tell scenarios apart
        self._sites: dict[int, tuple[Site, _cuda.Stopwatch]] = {}
        self._scenarios: dict[tuple[object, ...], _Scenario] = {}

    @property
    def raw(self) -> Any:
        """The `cupy.RawKernel`, which has the kernel's attributes."""
        if self._raw is None:
            options, backend = self._options, self._backend
            if self._name.isidentifier():
                self._raw = cupy.RawKernel(
                    self._code, self._name, options, backend, **self._keywords
                )
            else:
                module = cupy.RawModule(
                    code=self._code,
                    options=options,
                    backend=backend,
                    name_expressions=[self._name],
                    **self._keywords,
                )
                self._raw = module.get_function(self._name)
        return self._raw

    def __call__(
        self,
        size: Sequence[int] | int,
        args: Sequence[object],
        *,
        shared_mem: int | Callable[[Size], int] = 0,
        stream: Any = None,
        own: Sequence[int] | int | None = None,
    ) -> None:
        """Launches the kernel once, with a thread for each point of `size`: x first, then y and z.

        `shared_mem` may be a function of the block. `own` is the block that the program
        used before, which is kept unless another is expected to be faster.
        """
        size = _size(size)
        if self._analysis is None:
            self._analyze(own)
        device = cupy.cuda.runtime.getDevice()
        own = None if own is None else _size(own)
        key = (device, size, own, *[args[i] for i in self._mattering if i < len(args)])
        scenario = self._scenarios.get(key)
        if scenario is None:
            if not 1 <= len(size) <= 3 or min(size) < 0:
                raise ValueError(f"a size has one to three extents from 0, not {size}")
            if 0 in size:
                return
            if len(self._scenarios) >= _hosting.MAX_SCENARIOS:
                self._scenarios.clear()
            scenario = self._scenarios[key] = _Scenario(Launch(size, args, own))

        raw = self.raw

        def launch(grid: Size, block: Size) -> None:
            shared = shared_mem(block) if callable(shared_mem) else shared_mem
            raw(grid, block, tuple(args), shared_mem=shared, stream=stream)

        if scenario.lease <= 0:
            try:
                handle = (stream or cupy.cuda.get_current_stream()).ptr
                return self._ask_and_launch(scenario, size, launch, device, handle)
            except Error as error:
                if error.status == _BAD_ARGUMENT:  # such as blocks that the device does not allow
                    raise
                _hosting.warn_untuned(error)
                self._lease(scenario, size, own or self._usual_block(size), _hosting.FROZEN_LEASE)
        scenario.lease -= 1
        launch(*scenario.grid_and_block)

    def best(
        self,
        size: Sequence[int] | int,
        args: Sequence[object] = (),
        own: Sequence[int] | int | None = None,
    ) -> Choice:
        """Returns the best known for a call on the current device. Its block is `local_size`."""
        if self._analysis is None:
            self._analyze(own)
        site, _ = self._site(cupy.cuda.runtime.getDevice())
        _cuda.collect_all()
        return site.best(Launch(_size(size), args, None if own is None else _size(own)))

    def finish(self) -> None:
        """Waits for the timed launches that are under way, and records them."""
        _cuda.collect_all(wait=True)

    def _ask_and_launch(
        self,
        scenario: _Scenario,
        size: Size,
        launch: Callable[[Size, Size], None],
        device: int,
        stream: int,
    ) -> None:
        site, watch = self._site(device)
        # A graph replays its launches for ever, so it gets the best, and no events.
        capturing = _cuda.is_capturing(stream)
        if not capturing:
            watch.collect()
        may_time = not capturing and not watch.is_full()
        refused: list[Size] = []
        while True:
            choice = site.choose(scenario.launch) if may_time else site.best(scenario.launch)
            block = choice.local_size or (1,)
            if self._padded is False and any(
                n % side for n, side in zip(size, block, strict=False)
            ):
                raise ValueError(f"none of the blocks of {self._name} divides the size {size}")
            grid, (timed, lease) = _grid(size, block), _hosting.lease(site, choice)
            lap = None
            if may_time and (timed or refused):
                lap = watch.start(site, scenario.launch, choice, stream)
            try:
                launch(grid, block)
            except cupy.cuda.driver.CUDADriverError as error:
                if error.status not in _REFUSALS:
                    raise
                site.record_failure(choice, "refused")
                if block in refused:
                    raise
                refused.append(block)
            else:
                watch.stop(lap)
                if may_time and lease:
                    self._lease(scenario, size, block, lease)
                return

    def _lease(self, scenario: _Scenario, size: Size, block: Size, launches: int) -> None:
        scenario.grid_and_block, scenario.lease = (_grid(size, block), block), launches

    def _usual_block(self, size: Size) -> Size:
        if self._blocks is not None:
            return tuple(map(int, self._blocks[0].values()))
        block: Size = _USUAL_BLOCKS[len(size) - 1]
        while math.prod(block) > self.raw.max_threads_per_block:
            block = tuple(max(side // 2, 1) for side in block)
        return block if self._padded else tuple(map(math.gcd, size, block))

    def _described(self) -> Kernel:
        options = " ".join(f'"{o}"' if " " in o and o[:2] == "-I" else o for o in self._options)
        return Kernel(self._name, self._code, options, language="cuda")

    def _analyze(self, own: object) -> None:
        try:
            analysis = analyze(self._described())
        except Error:
            if self._blocks is None and own is None:
                raise  # nothing vouches for any block
            return
        if analysis["uses_group_shape"] and self._blocks is None:
            _ = self.raw.kernel  # an error in the source is the better message
            doubts = "".join(f" ({note})" for note in analysis["notes"][:1])
            raise ValueError(
                f"the results of {self._name} may depend on its block{doubts}, "
                "so give the sizes that it allows, as in blocks=[(16, 16), (32, 8)]"
            )
        if self._padded is None:
            self._padded = self._blocks is not None or analysis["checks_bounds"]
        arguments = enumerate(analysis["arguments"])
        self._mattering = [i for i, a in arguments if a["strides"] or a["work"]]
        self._analysis = analysis

    def _site(self, device: int) -> tuple[Site, _cuda.Stopwatch]:
        if device not in self._sites:
            with _hosting.lock():
                tuner = self._tuner or _hosting.default_tuner()
                kernel = dataclasses.replace(
                    self._described(),
                    max_workgroup_size=self.raw.max_threads_per_block,
                    local_mem_bytes=self.raw.shared_size_bytes,
                )
                options = SiteOptions(mode=self._mode, dividing=not self._padded)
                if self._blocks is not None:
                    options["candidates"] = self._blocks
                site = tuner.prepare(_cuda.describe(device), kernel, **options)
                self._sites.setdefault(device, (site, _cuda.stopwatch(device)))
        return self._sites[device]

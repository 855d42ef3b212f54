"""Tunes the work-group size of a PyOpenCL kernel."""

import time
from collections import deque
from collections.abc import Callable, Sequence

import pyopencl as cl

from . import Choice, Launch, Mode, SiteOptions, Tuner
from ._types import sizes_as_configs

# How drivers refuse a work-group size. Too many registers is OUT_OF_RESOURCES.
_REFUSALS = (
    cl.status_code.INVALID_WORK_GROUP_SIZE,
    cl.status_code.INVALID_WORK_ITEM_SIZE,
    cl.status_code.OUT_OF_RESOURCES,
)


class TunedKernel:
    """A kernel that chooses its own work-group size, and learns from each launch.

    It builds the kernel `name` of a source, or takes an existing `pyopencl.Kernel` in
    the source's place. Its results must be right for every size, or for every size
    in `candidates`. With `padded`, it checks its bounds, so the global size may be
    rounded up. On a queue with profiling a call never waits, and `finish` records the
    last timings; on any other, a launch that is timed waits for the queue. Like a
    `pyopencl.Kernel`, it is for one thread at a time.
    """

    def __init__(
        self,
        tuner: Tuner,
        queue: cl.CommandQueue,
        source: str | cl.Kernel,
        name: str | None = None,
        *,
        options: Sequence[str] = (),
        padded: bool = False,
        mode: Mode | None = None,
        candidates: Sequence[Sequence[int]] | None = None,
    ) -> None:
        if not isinstance(source, str):
            self.kernel = source
            source = getattr(source, "_source", None) or ""  # where PyOpenCL keeps it
        elif name is None:
            raise TypeError("a source needs the name of its kernel")
        else:
            self.kernel = cl.Kernel(cl.Program(queue.context, source).build(list(options)), name)
        self.queue = queue
        self._has_times = bool(queue.properties & cl.command_queue_properties.PROFILING_ENABLE)
        self._pending: deque[tuple[Choice, cl.Event]] = deque()
        site_options = SiteOptions(
            source=source,  # PyOpenCL's cache hides it from the driver
            padded=padded,
            timer="event" if self._has_times else "wall",
            mode=mode,
        )
        if candidates is not None:
            site_options["candidates"] = sizes_as_configs(candidates)
        self._has_candidates = candidates is not None
        self.site = tuner.prepare_cl(self.kernel.int_ptr, queue.device.int_ptr, **site_options)

    def __call__(
        self,
        extents: Sequence[int],
        *arguments: object,
        global_offset: Sequence[int] | None = None,
        own: Sequence[int] | None = None,
        wait_for: Sequence[cl.Event] | None = None,
    ) -> cl.Event:
        """Launches the kernel once over the extents, and returns its event.

        With no arguments, those that were set on `kernel` stand. `own` is the work-group
        size that the program used before, and empty if it left that to the driver.
        """

        def enqueue(choice: Choice) -> cl.Event:
            sizes = choice.global_size, choice.local_size
            if not arguments:
                return cl.enqueue_nd_range_kernel(
                    self.queue, self.kernel, *sizes, global_offset, wait_for
                )
            return self.kernel(
                self.queue, *sizes, *arguments, global_offset=global_offset, wait_for=wait_for
            )

        self._collect()
        launch = Launch(extents, arguments, own)
        refused: list[tuple[int, ...] | None] = []
        while True:
            choice = self.site.choose(launch)
            if self._has_candidates and own is None and choice.index is None:
                raise ValueError(f"no candidate divides the extents {tuple(extents)}")
            try:
                if refused or self.site.should_time(choice):
                    return self._launch_timed(choice, enqueue, wait_for)
                return enqueue(choice)
            except cl.Error as error:
                if error.code not in _REFUSALS:
                    raise
                self.site.record_failure(choice, "refused")
                if choice.local_size in refused:
                    raise
                refused.append(choice.local_size)

    def finish(self) -> None:
        """Waits for the queue, and records the timings that were outstanding."""
        self.queue.finish()
        self._collect()

    def _launch_timed(
        self,
        choice: Choice,
        enqueue: Callable[[Choice], cl.Event],
        wait_for: Sequence[cl.Event] | None,
    ) -> cl.Event:
        if self._has_times:
            event = enqueue(choice)
            self._pending.append((choice, event))
            return event
        self.queue.finish()
        if wait_for:
            cl.wait_for_events(wait_for)
        start = time.perf_counter_ns()
        event = enqueue(choice)
        event.wait()
        self.site.record(choice, time.perf_counter_ns() - start)
        return event

    def _collect(self) -> None:
        complete = cl.command_execution_status.COMPLETE
        while self._pending:
            choice, event = self._pending[0]
            status = event.command_execution_status
            if status > complete:
                return
            self._pending.popleft()
            if status == complete:
                self.site.record(choice, event.profile.end - event.profile.start)

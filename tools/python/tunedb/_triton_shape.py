"""Decides what to launch for one key of a Triton kernel."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from triton.compiler.errors import CompileTimeAssertionFailure
from triton.runtime.errors import OutOfResources, PTXASError

from . import _hosting
from ._site import Launch, Site
from ._triton_builds import Build
from ._triton_workers import workers
from ._types import Choice, Config, Dataset

# The errors with which triton.autotune, too, passes over a configuration.
UNFIT = (OutOfResources, CompileTimeAssertionFailure, PTXASError)
# Triton compiles a kernel apart for an integer that is 1, or a multiple of this.
_SPECIAL_DIVISOR = 16


@dataclass(eq=False, slots=True)
class Candidate:
    """A `triton.Config`, with what is worked out from it once."""

    config: Any
    kwargs: dict[str, Any]
    params: Config
    awaited: Build | None = None  # the latest that a trial was put off for, in any shape


# Returns the build that a candidate needs for the call at hand, or None.
FindBuild = Callable[[Candidate], Build | None]


@dataclass(eq=False, slots=True)
class Shape:
    """The calls with one key on one device."""

    key: tuple[object, ...]  # as triton.autotune has it
    device: int
    dataset: Dataset
    launch: Launch
    allowed: list[Candidate]  # after pruning
    candidates: list[Candidate]  # the site's
    site: Site | None = None  # None where nothing can be tuned
    answer: Candidate | None = None  # the latest launched, trials aside
    lease: int = 0  # launches that may use the answer without asking
    builds: dict[Candidate, Build | None] = field(default_factory=dict)
    place: list[float] = field(init=False)  # among the other shapes: its extents' logarithms
    kind: object = field(init=False)  # equal for shapes that Triton compiles alike

    def __post_init__(self) -> None:
        extents = self.dataset.extents
        self.place = [*map(math.log, extents), 0, 0, 0][:3]
        self.kind = [(n == 1, n % _SPECIAL_DIVISOR == 0) for n in extents], self.dataset.tag

    def plan(
        self,
        find: FindBuild,
        others: Callable[[], Iterable[Candidate]],
        may_try: bool,
        must_be_best: bool,
    ) -> tuple[Candidate, Choice]:
        """Returns a candidate that is ready to launch, and the choice to record it under.

        `others` gives what similar calls have launched. The caller waits for a compile
        only if none of that is ready either, or if it asks for the best.
        """
        assert self.site is not None
        site, failed, put_off = self.site, set[Candidate](), False
        while True:
            choice = site.choose(self.launch) if may_try else site.best(self.launch)
            wanted = self.candidates[choice.index or 0]
            if wanted in failed:  # the site knows of nothing else
                break
            # A trial can wait for another shape's build, which is far cheaper than finding its own.
            build = wanted.awaited if choice.source == "trial" else None
            if build is None or build.done:
                build = self._build(wanted, find)
            if build is not None and not build.done:
                if choice.source == "trial":
                    workers.add(build, urgent=False)
                    wanted.awaited = build
                    may_try, put_off = False, True
                    continue
                # A frozen host expects the very answer that was stored for it.
                learns = site.time_one_in(choice) > 0
                expected = choice.source in ("measured", "pinned") and not learns
                ready = None if must_be_best or expected else self._ready(others(), find)
                if ready is not None:
                    workers.add(build, urgent=True)
                    self.answer = ready
                    return ready, site.insist(self.launch, ready.params)
                if learns:  # helpers can start while the host waits anyway
                    workers.expect(len(self.allowed) - 1, like=build)
                self._finish(wanted, build)
            if build is None or build.error is None:
                best = site.best(self.launch) if choice.source == "trial" else choice
                if self._is_ready(answer := self.candidates[best.index or 0]):
                    self.answer = answer
                if put_off:  # which this tells the site, so that it offers the trial again
                    choice = site.insist(self.launch, wanted.params)
                return wanted, choice
            if not isinstance(build.error, UNFIT):
                problem = f"the configuration {wanted.config} does not compile: {build.error}"
                _hosting.warn_once("compile", problem)
            site.record_failure(choice, "compile")
            failed.add(wanted)
        self.answer = self.first_sound(find)
        return self.answer, site.insist(self.launch, self.answer.params)

    def first_sound(self, find: FindBuild) -> Candidate:
        """Returns the latest answer or the first candidate that compiles and fits."""
        errors = []
        for candidate in filter(None, (self.answer, *self.allowed)):
            build = self._build(candidate, find)
            if build is not None and not build.done:
                self._finish(candidate, build)
            if build is None or build.error is None:
                return candidate
            errors.append(build.error)
        raise errors[0]

    def _build(self, candidate: Candidate, find: FindBuild) -> Build | None:
        if candidate not in self.builds:
            self.builds[candidate] = find(candidate)
        return self.builds[candidate]

    def _ready(self, others: Iterable[Candidate], find: FindBuild) -> Candidate | None:
        for candidate in filter(None, (self.answer, *others)):
            if candidate in self.allowed:
                self._build(candidate, find)
                if self._is_ready(candidate):
                    return candidate
        return None

    def _is_ready(self, candidate: Candidate) -> bool:
        build = self.builds.get(candidate)
        return candidate in self.builds and (build is None or (build.done and not build.error))

    def _finish(self, candidate: Candidate, build: Build) -> None:
        """Waits for a build. A mistake in the kernel is the caller's to see."""
        build.run()
        if build.error is not None and not isinstance(build.error, UNFIT):
            self.builds.pop(candidate, None)
            build.done, error, build.error = False, build.error, None
            raise error

"""The plain values that go into and come out of a tuner."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

Mode = Literal["frozen", "learn", "search"]
Language = Literal["opencl", "cuda"]
Source = Literal["measured", "similar", "predicted", "default", "trial", "pinned"]
Failure = Literal[
    "refused", "wrong", "inaccurate", "compile", "crashed", "timeout", "invalid", "failed"
]
Config = Mapping[str, int | float | bool | str]


@dataclass(frozen=True)
class Device:
    """A device, as `tunedb devices --json` gives it. A zero limit is not checked."""

    name: str
    vendor: str = ""
    type: str = ""
    driver: str = ""
    version: str = ""
    compute_units: int = 0
    clock_mhz: int = 0
    cache_bytes: int = 0
    global_mem_bytes: int = 0
    local_mem_bytes: int = 0
    max_workgroup_size: int = 0
    max_item_sizes: Sequence[int] = ()
    non_uniform_groups: bool = False


@dataclass(frozen=True)
class Kernel:
    """An entry point of a program. Predictions need its source."""

    name: str
    source: str = ""
    options: str = ""
    max_workgroup_size: int = 0
    required_size: Sequence[int] = ()
    local_mem_bytes: int = 0
    language: Language | None = None  # by default CUDA if the source declares it __global__


@dataclass(frozen=True)
class Dataset:
    """The signature of an input. Plain extents, or one extent, will do in its place."""

    extents: Sequence[int] = ()
    tag: str = ""
    types: Sequence[str] = ()
    features: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Choice:
    """An answer, which may be recorded later and from any thread."""

    config: Config
    defines: str  # all but the work-group size, as -D options
    global_size: tuple[int, ...]  # rounded up to local_size if the kernel is padded
    local_size: tuple[int, ...] | None  # None leaves it to the driver
    source: Source
    time_ns: int | None  # measured in this scenario
    index: int | None  # among the site's candidates
    settled: bool  # little is left to learn; see Site.should_time
    ticket: int = field(repr=False, compare=False)


def sizes_as_configs(sizes: Sequence[Sequence[int] | int]) -> list[Config]:
    """Returns work-group sizes as a site's candidates."""
    extents = [tuple(size) if isinstance(size, Sequence) else (size,) for size in sizes]
    if not extents or not all(1 <= len(size) <= 3 and min(size) > 0 for size in extents):
        raise ValueError(f"expected sizes of one to three extents above zero, not {sizes}")
    return [{f"local_{'xyz'[i]}": int(n) for i, n in enumerate(size)} for size in extents]

"""Asks a tuning database how to launch a kernel, and tells it how the launch went.

    with tunedb.Tuner() as tuner:
        site = tuner.prepare(tunedb.Device("GPU"), tunedb.Kernel("blur"), padded=True)
        choice = site.choose((1920, 1080))
        site.record(choice, launch(choice.global_size, choice.local_size))

`tunedb.opencl`, `tunedb.cupy` and `tunedb.triton` do all of that for a kernel of
PyOpenCL, CuPy or Triton, and each imports its library only when it is imported itself.
The work is done by libtunedb.so, which is loaded when the first Tuner is made and does
not survive a fork: make tuners after forking, or use multiprocessing's "spawn" method.
"""

from ._library import Error
from ._site import Launch, Site
from ._tuner import SiteOptions, Tuner, analyze
from ._types import Choice, Config, Dataset, Device, Failure, Kernel, Language, Mode, Source
from ._version import __version__

__all__ = [
    "Choice",
    "Config",
    "Dataset",
    "Device",
    "Error",
    "Failure",
    "Kernel",
    "Language",
    "Launch",
    "Mode",
    "Site",
    "SiteOptions",
    "Source",
    "Tuner",
    "__version__",
    "analyze",
]

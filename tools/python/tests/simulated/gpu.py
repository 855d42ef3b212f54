"""A simulated NVIDIA driver, whose launches take the times that a test gives them."""

import os
import tempfile
import unittest
from unittest import mock

import tunedb
from tunedb import _cuda, _hosting

NOT_READY = 600
ATTRIBUTES = {1: 1024, 2: 1024, 3: 1024, 4: 64, 8: 49152, 16: 132, 97: 232448}


class Driver:
    """The calls of libcuda that tunedb makes. Events end as they are recorded, unless `busy`."""

    def __init__(self):
        self.device = 0
        self.now_ms = 0.0
        self.events = {}
        self.capturing = self.busy = self.idle = self.drained = False
        self.launches = []

    def launch(self, what, microseconds):
        self.launches.append(what)
        self.now_ms += microseconds / 1000

    def cuInit(self, flags):
        return 0

    def cuDeviceGet(self, device, ordinal):
        device._obj.value = ordinal
        return 0

    def cuDeviceGetName(self, name, size, device):
        name.value = b"NVIDIA H%d00" % (device.value + 1)
        return 0

    def cuDriverGetVersion(self, version):
        version._obj.value = 13000
        return 0

    def cuDeviceGetAttribute(self, value, number, device):
        value._obj.value = ATTRIBUTES[number]

    def cuStreamIsCapturing(self, stream, status):
        status._obj.value = self.capturing
        return 0

    def cuThreadExchangeStreamCaptureMode(self, mode):
        return 0

    def cuStreamQuery(self, stream):
        assert not self.capturing
        return 0 if self.idle else NOT_READY

    def cuEventQuery(self, event):
        return 0 if self.drained else NOT_READY

    def cuEventCreate(self, event, flags):
        event._obj.value = id(event._obj)

    def cuEventRecord(self, event, stream):
        assert not self.capturing
        self.events[event.value] = self.now_ms
        return 0

    def cuEventElapsedTime(self, milliseconds, start, end):
        assert not self.capturing
        milliseconds._obj.value = self.events[end.value] - self.events[start.value]
        return NOT_READY if self.busy else 0

    def cuEventSynchronize(self, event):
        self.busy = False


class TestCase(unittest.TestCase):
    """Has a simulated driver in `gpu`, and an empty default database."""

    def setUp(self):
        self.gpu = Driver()
        self.directory = self.enterContext(tempfile.TemporaryDirectory())
        self.enterContext(mock.patch.object(_cuda, "_driver", lambda **_: self.gpu))
        self.enterContext(mock.patch.dict(os.environ, TUNEDB_DIR=self.directory))
        self.addCleanup(self.restart)

    def restart(self):
        """Ends the default tuner, as the end of a process does."""
        _cuda.collect_all()
        if isinstance(_hosting._process.tuner, tunedb.Tuner):
            _hosting._process.tuner.close()
        _hosting._process.__init__()
        _cuda._stopwatches.clear()

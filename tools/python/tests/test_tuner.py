import ctypes
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import tunedb
from tunedb import _library, _structs

TOOLS = Path(__file__).parents[2]
DEVICE = tunedb.Device("Test GPU", max_workgroup_size=256, local_mem_bytes=1024)
KERNEL = tunedb.Kernel("k")
TILES = [{"tile": 1}, {"tile": 2}, {"tile": "wide"}]


class TunerTest(unittest.TestCase):
    def setUp(self):
        self.dir = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.tuner = self.enterContext(tunedb.Tuner(self.dir / "db"))

    def test_learns_and_serves_as_a_base(self):
        dataset = tunedb.Dataset((64, 64), tag="é", types=["float"], features={"density": 0.5})
        site = self.tuner.prepare(DEVICE, KERNEL, candidates=TILES, mode="search")
        for _ in range(30):
            choice = site.choose(dataset)
            site.record(choice, 5000.0 if choice.index == 2 else 9000)
        self.tuner.close()
        with tunedb.Tuner(self.dir / "other", bases=[self.dir / "db"], mode="frozen") as tuner:
            site = tuner.prepare(DEVICE, KERNEL, stored_params=["tile"])
            best = site.best(dataset)
            self.assertEqual((best.config, best.source, best.time_ns), (TILES[2], "measured", 5000))
            self.assertNotEqual(site.best((64, 64)).source, "measured")
            self.assertEqual(len(site.explain(dataset)["ranking"]), 3)

    def test_sizes(self):
        site = self.tuner.prepare(DEVICE, KERNEL, padded=True, local_bytes=lambda s: 16 * s[0])
        first = site.choose(1001)
        self.assertLessEqual(first.local_size[0], 64)
        self.assertEqual(
            first.global_size, (-(-1001 // first.local_size[0]) * first.local_size[0],)
        )
        site.record_failure(first, "refused")
        self.assertNotEqual(site.choose(1001).local_size, first.local_size)
        self.assertEqual(site.insist(1001, {"local_x": 16}).local_size, (16,))

    def test_absurd_times_are_counted(self):
        site = self.tuner.prepare(DEVICE, KERNEL)
        for time in (0, -5, float("nan"), float("inf"), 2**70):
            site.record(site.choose(64), time)
        self.assertEqual(self.tuner.counters()["rejected"], 5)

    def test_errors_name_their_cause(self):
        site, prepare = self.tuner.prepare(DEVICE, KERNEL), self.tuner.prepare
        for error, cause, attempt in [
            (ValueError, "whole numbers", lambda: site.choose((-1,))),
            (ValueError, "three", lambda: site.choose((1, 2, 3, 4))),
            (ValueError, "NUL", lambda: site.choose("a\0b")),
            (ValueError, "hasty", lambda: prepare(DEVICE, KERNEL, mode="hasty")),
            (TypeError, "paded", lambda: prepare(DEVICE, KERNEL, paded=True)),
            (tunedb.Error, "no name", lambda: prepare(tunedb.Device(""), KERNEL)),
            (tunedb.Error, "released", lambda: (site.release(), site.release(), site.choose(8))),
            (tunedb.Error, "closed", lambda: (self.tuner.close(), self.tuner.flush())),
        ]:
            with self.subTest(cause), self.assertRaisesRegex(error, cause):
                attempt()

    def test_fork_and_exit_without_close(self):
        script = """if True:
            import os, sys, tunedb
            site = tunedb.Tuner(sys.argv[1]).prepare(tunedb.Device("Test GPU"), tunedb.Kernel("k"))
            if os.fork() == 0:
                try:
                    site.choose(64)
                except tunedb.Error as error:
                    print(error)
            else:
                os.wait()
                site.record(site.choose(64), 1234)
        """
        command = [sys.executable, "-W", "ignore", "-c", script, self.dir / "db"]
        result = subprocess.run(command, capture_output=True, text=True, check=True)
        self.assertIn("fork", result.stdout)
        self.assertEqual(result.stderr, "")
        self.assertEqual(self.tuner.prepare(DEVICE, KERNEL).best(64).time_ns, 1234)

    def test_structs_match_the_header(self):
        checks = []
        for struct in _structs.Struct.__subclasses__():
            name = "tunedb" + re.sub("[A-Z]", r"_\g<0>", struct.__name__).lower()
            checks.append(f"sizeof({name}) == {ctypes.sizeof(struct)}")
            for field, _ in struct._fields_:
                offset = getattr(struct, field).offset
                checks.append(f"offsetof({name}, {field.rstrip('_')}) == {offset}")
        source = os.linesep.join(f'_Static_assert({check}, "{check}");' for check in checks)
        command = ["cc", "-fsyntax-only", "-include", TOOLS / "capi/tunedb.h", "-xc", "-"]
        result = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
        self.assertEqual((result.returncode, result.stderr), (0, ""))

    def test_version_matches_the_library(self):
        version = _library.library().tunedb_version
        version.restype = ctypes.c_char_p
        self.assertEqual(tunedb.__version__, version().decode())

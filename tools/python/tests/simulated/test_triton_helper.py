"""Compiles in real helper processes, with the real Triton."""

import os
import subprocess
import sys
import time
import types
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import gpu
import triton
import triton.language as tl
from test_triton import Tensor, TritonDriver, call, configs, tuned
from triton.compiler import ASTSource

import tunedb.triton
from tunedb import _triton_builds, _triton_helper, _triton_workers

SCALE = tl.constexpr(3)
i = Tensor()  # which no helper could receive, and which the kernels' own `i` hides


@triton.constexpr_function
def halved(n):
    return n // 2


@triton.jit
def scaled(values, by=SCALE):
    return tl.math.abs(values) * by * SCALE


package = types.ModuleType("package")
package.maths = types.ModuleType("package.maths")
package.maths.scaled, package.maths.unused = scaled, Tensor()


def kernel_with_dependencies():
    offset = tl.constexpr(7)

    @triton.jit
    def kernel(x, TYPE: tl.constexpr, STEP: tl.constexpr):
        i = tl.arange(0, halved(256))
        values = package.maths.scaled(STEP(tl.load(x + i))) + offset * SCALE
        if TYPE is tl.float16:
            values = values.to(TYPE)
        if tl.target_info.cuda_capability_geq(9):
            values += tl.sum(values)
        tl.store(x + i, values)

    return kernel


class Tile(NamedTuple):
    side: int


@triton.jit
def with_a_class(x, TILE: tl.constexpr):
    tl.store(x, TILE.side)


@triton.jit
def with_a_whole_module(x):
    tl.store(x, 1 if hasattr(tl, "dot") else 2)


HOST = """
import os, sys, test_triton, triton, gpu
from tunedb import _triton_workers
case = test_triton.AutotuneTest()
case.setUp()
test_triton.call(test_triton.tuned(test_triton.configs(128, 512)))
(helper,) = _triton_workers.workers._helpers.values()
while helper._process is None:
    pass
print(helper._process.pid, flush=True)
"""


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


class HelperTest(gpu.TestCase):
    def setUp(self):
        super().setUp()
        self.fastest = 2048
        triton.runtime.driver.set_active(TritonDriver(self))
        self.enterContext(mock.patch.dict(os.environ, TRITON_CACHE_DIR=f"{self.directory}/cache"))
        self.compiled_here = self.enterContext(
            mock.patch.object(ASTSource, "make_ir", autospec=True, side_effect=ASTSource.make_ir)
        )
        self.helper = _triton_helper.Helper()
        self.addCleanup(self.helper.close)
        self.addCleanup(tunedb.triton.finish)

    def build(self, kernel, *args):
        return _triton_builds.find({}, 0, lambda: kernel.warmup(Tensor(), *args, grid=(1,)))

    def compiles_here_to_settle(self):
        kernel = tuned(configs(128, 512, 2048), mode="search")
        for _ in range(40):
            call(kernel)
            tunedb.triton.finish()
        self.assertEqual(kernel.best_config.kwargs, {"BLOCK_SIZE": 2048})
        return self.compiled_here.call_count

    def test_host_compiles_only_the_first_configuration(self):
        self.assertEqual(self.compiles_here_to_settle(), 1)

    def test_host_compiles_what_a_helper_could_not(self):
        with mock.patch.object(_triton_helper, "pack", return_value=b"no pickle"):
            self.assertEqual(self.compiles_here_to_settle(), 3)

    def test_helper_makes_the_code_that_the_host_would(self):
        build = self.build(kernel_with_dependencies(), tl.float16, scaled)
        self.helper.compile(_triton_helper.request(build.make))
        theirs = build.make()
        self.assertEqual(self.compiled_here.call_count, 0)
        os.environ["TRITON_CACHE_DIR"] += "2"
        self.assertEqual(theirs.asm["ptx"], build.make().asm["ptx"])
        self.assertEqual(self.compiled_here.call_count, 1)

    def test_kernels_that_need_the_hosts_modules_stay_with_it(self):
        for build in (self.build(with_a_class, Tile(4)), self.build(with_a_whole_module)):
            self.assertIsNone(_triton_helper.request(build.make))
            build.run()
            self.assertIsNone(build.error)

    def test_compile_that_ignores_the_cache_gives_way_and_starts_no_helper(self):
        build = self.build(kernel_with_dependencies(), tl.float32, scaled)
        workers = _triton_workers._Workers()
        self.addCleanup(workers.stop)
        os.environ["TRITON_ALWAYS_COMPILE"] = "1"
        workers.expect(1, like=build)
        self.assertEqual(workers._helpers, {})
        build.make()  # fills the cache
        with mock.patch.object(workers.pause, "giving_way", wraps=workers.pause.giving_way) as way:
            workers.add(build, urgent=False)
            workers.wait()
        self.assertEqual((way.call_count, self.compiled_here.call_count), (1, 2))

    def test_killed_helper_is_replaced(self):
        build = self.build(kernel_with_dependencies(), tl.float32, scaled)
        self.helper.start()
        self.helper.interrupt()
        for expected in (False, True):
            self.helper.compile(_triton_helper.request(build.make))
            self.assertEqual(_triton_helper.is_cached(build.key, build.make), expected)

    def test_application_that_embeds_python_is_not_started_again(self):
        with (
            mock.patch.object(sys, "executable", "/usr/bin/blender"),
            mock.patch.object(subprocess, "Popen") as start,
        ):
            self.helper.compile(b"")
        start.assert_not_called()

    def test_helpers_end_with_the_host(self):
        for number, ending in enumerate(("sys.exit()", "os._exit(0)")):
            os.environ["TRITON_CACHE_DIR"] += str(number)
            program = f"import sys; sys.path.append({str(Path(__file__).parent)!r}){HOST}{ending}"
            helper = int(subprocess.check_output([sys.executable, "-c", program]))
            deadline = time.monotonic() + 60
            while is_running(helper) and time.monotonic() < deadline:
                time.sleep(0.05)
            self.assertFalse(is_running(helper))

"""tunedb.cupy over a stand-in for CuPy, which cannot be used without a GPU."""

import contextlib
import math
import sys
import types
from unittest import mock

import gpu


class CUDADriverError(RuntimeError):
    def __init__(self, status):
        self.status = status


cupy = sys.modules["cupy"] = mock.Mock()
cupy.cuda.driver.CUDADriverError = CUDADriverError
cupy.cuda.get_current_stream = lambda: types.SimpleNamespace(ptr=0)

from tunedb.cupy import RawKernel  # noqa: E402

IDS = "int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;"
SOURCE = f"""
extern "C" __global__ void guarded(float *p, int w, int h, int across, int down, int time) {{
  {IDS} if (x < w && y < h) p[x * across + y * down] = time;
}}
extern "C" __global__ void unguarded(float *p, int w) {{ {IDS} p[y * w + x] = 1; }}
extern "C" __global__ void tiled(float *p) {{
  extern __shared__ float tile[]; tile[threadIdx.x] = 1; __syncthreads(); p[blockIdx.x] = *tile;
}}"""
SIZE = (1000, 999)
BY_ROWS, BY_COLUMNS = (None, *SIZE, 1, 1000, 0), (None, *SIZE, 999, 1, 0)


class RawKernelTest(gpu.TestCase):
    def setUp(self):
        super().setUp()
        self.microseconds = lambda block: 100
        cupy.cuda.runtime.getDevice = lambda: self.gpu.device
        cupy.RawKernel.return_value = mock.Mock(
            side_effect=self.launch, max_threads_per_block=512, shared_size_bytes=0
        )

    def launch(self, grid, block, args, shared_mem, stream):
        if shared_mem > 49152:
            raise CUDADriverError(1)
        self.gpu.launch((grid, block), self.microseconds(block))

    def test_each_call_is_one_launch_that_covers_the_size(self):
        kernel = RawKernel(SOURCE, "guarded", mode="search")
        for _ in range(100):
            kernel(SIZE, BY_ROWS)
        kernel((0, 5), BY_ROWS)
        self.assertEqual(len(self.gpu.launches), 100)
        for grid, block in self.gpu.launches:
            self.assertEqual(grid, (math.ceil(1000 / block[0]), math.ceil(999 / block[1])))
            self.assertLessEqual(math.prod(block), 512)

    def test_real_arguments_decide_the_first_answer(self):
        kernel = RawKernel(SOURCE, "guarded")
        rows, columns = (kernel.best(SIZE, args).local_size for args in (BY_ROWS, BY_COLUMNS))
        self.assertGreater(rows[0], columns[0])
        kernel(SIZE, BY_ROWS)
        self.assertEqual(kernel.best(SIZE, (*BY_ROWS[:-1], 77)).source, "measured")
        self.assertNotEqual(kernel.best(SIZE, BY_COLUMNS).source, "measured")

    def test_unguarded_kernel_gets_blocks_that_divide(self):
        kernel = RawKernel(SOURCE, "unguarded", mode="search")
        for _ in range(50):
            kernel(SIZE, (None, 1000))
        for grid, block in self.gpu.launches:
            self.assertEqual((grid[0] * block[0], grid[1] * block[1]), SIZE)

    def test_kernel_that_depends_on_its_block_needs_the_allowed_sizes(self):
        with self.assertRaisesRegex(ValueError, "blocks="):
            RawKernel(SOURCE, "tiled")(4096, (None,))
        self.assertEqual(self.gpu.launches, [])
        self.microseconds = lambda block: 50 if block == (128,) else 100
        kernel = RawKernel(SOURCE, "tiled", blocks=[512, 64, 128], mode="search")
        for _ in range(40):
            kernel(4096, (None,), shared_mem=lambda block: 100 * block[0])
        self.assertEqual({block for _, block in self.gpu.launches}, {(64,), (128,)})
        self.assertEqual(len(self.gpu.launches), 40)
        self.assertEqual(kernel.best(4096, (None,)).local_size, (128,))
        with self.assertRaises(CUDADriverError):
            kernel(4096, (None,), shared_mem=10**6)

    def test_busy_device_is_not_waited_for_and_a_capture_gets_no_events(self):
        kernel = RawKernel(SOURCE, "guarded", mode="search")
        self.gpu.busy = True
        kernel(SIZE, BY_ROWS)
        self.assertNotEqual(kernel.best(SIZE, BY_ROWS).source, "measured")
        kernel.finish()
        best = kernel.best(SIZE, BY_ROWS)
        self.assertEqual(best.source, "measured")
        self.gpu.capturing = True
        for _ in range(5):
            kernel(SIZE, BY_ROWS)
        self.gpu.capturing = False
        self.assertEqual({block for _, block in self.gpu.launches[1:]}, {best.local_size})

    def test_time_that_an_idle_device_waits_for_the_host_does_not_count(self):
        kernel, self.gpu.idle = RawKernel(SOURCE, "guarded"), True
        with mock.patch("time.perf_counter_ns", side_effect=[0, 90_000, 0, 10_000]):
            kernel(SIZE, BY_ROWS)
            self.assertIsNone(kernel.best(SIZE, BY_ROWS).time_ns)
            kernel(SIZE, BY_ROWS)
        self.assertAlmostEqual(kernel.best(SIZE, BY_ROWS).time_ns, 90_000, delta=10)

    def test_each_device_has_its_own_timings(self):
        kernel = RawKernel(SOURCE, "guarded")
        kernel(SIZE, BY_ROWS)
        self.gpu.device = 1
        self.assertNotEqual(kernel.best(SIZE, BY_ROWS).source, "measured")

    def test_unusable_database_warns_once(self):
        with contextlib.ExitStack() as stack:
            stack.enter_context(mock.patch.dict("os.environ", TUNEDB_DIR=__file__))
            logs = stack.enter_context(self.assertLogs("tunedb", "WARNING"))
            kernel = RawKernel(SOURCE, "unguarded")
            kernel(SIZE, (None, 1000))
            kernel((64, 64), (None, 64))
        self.assertEqual(len(logs.output), 1)
        self.assertEqual(
            [(g[0] * b[0], g[1] * b[1]) for g, b in self.gpu.launches], [SIZE, (64, 64)]
        )

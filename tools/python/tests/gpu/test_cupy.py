"""tunedb.cupy and the CUDA example on a GPU. `make test-gpu` runs this folder."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import cupy as cp
import numpy as np

import tunedb
from tunedb.cupy import RawKernel

SOURCE = """
#define X (blockIdx.x * blockDim.x + threadIdx.x)
#define Y (blockIdx.y * blockDim.y + threadIdx.y)
extern "C" __global__ void count(int *p, int w, int h) { if (X < w && Y < h) p[Y * w + X]++; }
extern "C" __global__ void unguarded(int *p) { p[X]++; }
template <class T> __global__ void fill(T *p, T value, int n) { if (X < n) p[X] = value; }
extern "C" __global__ void sum(const int *p, int *total, int n) {
  extern __shared__ int part[];
  part[threadIdx.x] = X < n ? p[X] : 0;
  for (int step = blockDim.x / 2; step > 0; step /= 2) {
    __syncthreads();
    if (threadIdx.x < step) part[threadIdx.x] += part[threadIdx.x + step];
  }
  if (threadIdx.x == 0) atomicAdd(total, *part);
}
extern "C" __global__ void spin(long long cycles) {
  for (long long end = clock64() + cycles; clock64() < end;) {}
}"""
W, H = 1009, 701


class RawKernelTest(unittest.TestCase):
    def setUp(self):
        self.directory = self.enterContext(tempfile.TemporaryDirectory())
        self.tuner = self.enterContext(tunedb.Tuner(self.directory, mode="search"))
        self.counts = cp.zeros((H, W), cp.int32)
        self.args = (self.counts, np.int32(W), np.int32(H))

    def test_each_call_runs_once(self):
        kernel = RawKernel(SOURCE, "count", tuner=self.tuner)
        for _ in range(300):
            kernel((W, H), self.args)
        kernel.finish()
        self.assertTrue((self.counts == 300).all())
        self.assertEqual(kernel.best((W, H), self.args).source, "measured")

    def test_unguarded_kernel_stays_inside(self):
        kernel, p = RawKernel(SOURCE, "unguarded", tuner=self.tuner), cp.zeros(4096, cp.int32)
        for _ in range(30):
            kernel(1000, (p,))
        self.assertEqual(p.tolist(), [30] * 1000 + [0] * 3096)

    def test_template(self):
        p = cp.zeros(100)
        RawKernel(SOURCE, "fill<double>", tuner=self.tuner)(100, (p, 2.5, np.int32(100)))
        self.assertEqual(p.tolist(), [2.5] * 100)

    def test_allowed_blocks_and_shared_memory(self):
        total = cp.zeros(1, cp.int32)
        args = (cp.ones(9999, cp.int32), total, np.int32(9999))
        with self.assertRaisesRegex(ValueError, "blocks="):
            RawKernel(SOURCE, "sum", tuner=self.tuner)(9999, args)
        kernel = RawKernel(SOURCE, "sum", blocks=[1024, 64, 256], tuner=self.tuner)
        for _ in range(20):  # the largest block asks for more than the device has
            kernel(9999, args, shared_mem=lambda block: 100 * block[0])
        self.assertEqual(int(total[0]), 20 * 9999)

    def test_host_does_not_wait(self):
        kernel, stream = RawKernel(SOURCE, "count", tuner=self.tuner), cp.cuda.Stream()
        kernel((W, H), self.args)
        with stream:
            cp.RawKernel(SOURCE, "spin")((1,), (1,), (10**9,))
            for _ in range(20):
                kernel((W, H), self.args)
        self.assertFalse(stream.done)
        stream.synchronize()

    def test_graph_capture(self):
        kernel = RawKernel(SOURCE, "count", tuner=self.tuner)
        with cp.cuda.Stream(non_blocking=True) as stream:
            kernel((W, H), self.args)
            stream.begin_capture()
            kernel((W, H), self.args)
            graph = stream.end_capture()
            for _ in range(3):
                graph.launch()
            stream.synchronize()
        self.assertTrue((self.counts == 4).all())

    def test_cpp_example(self):
        capi, program = Path(__file__).parents[3] / "capi", f"{self.directory}/turn"
        library = Path(os.environ["TUNEDB_LIBRARY"]).parent
        flags = [f"-I{capi}", f"-L{library}", "-l:libtunedb.so.1", "-arch=native"]
        subprocess.run(["nvcc", "-o", program, capi / "examples/turn.cu", *flags], check=True)
        env = {**os.environ, "TUNEDB_DIR": self.directory}
        env["LD_LIBRARY_PATH"] = f"{library}:{env.get('LD_LIBRARY_PATH', '')}"
        output = subprocess.check_output([program], env=env, text=True)
        self.assertRegex(output, r"second element 3001; .*\(measured\)")

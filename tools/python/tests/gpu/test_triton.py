"""tunedb.triton on a GPU. `make test-gpu` runs this folder."""

import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor

import torch
import triton
import triton.language as tl

import tunedb
import tunedb.triton

N = 1 << 22


def add_one(x, n, BLOCK_SIZE: tl.constexpr, EVEN: tl.constexpr):
    i = tl.program_id(0) * BLOCK_SIZE + tl.arange(0, BLOCK_SIZE)
    if EVEN:
        tl.store(x + i, tl.load(x + i) + 1)
    else:
        tl.store(x + i, tl.load(x + i, i < n) + 1, i < n)


def call(kernel, x):
    kernel[lambda meta: (triton.cdiv(len(x), meta["BLOCK_SIZE"]),)](x, len(x))


class AutotuneTest(unittest.TestCase):
    def setUp(self):
        directory = self.enterContext(tempfile.TemporaryDirectory())
        self.tuner = self.enterContext(tunedb.Tuner(directory))
        self.addCleanup(tunedb.triton.finish)

    def tuned(self, mode):
        configs = [triton.Config({"BLOCK_SIZE": size}) for size in (32, 128, 1024, 4096)]
        even = triton.heuristics({"EVEN": lambda named: named["n"] % named["BLOCK_SIZE"] == 0})
        decorate = tunedb.triton.autotune(configs, ["n"], tuner=self.tuner, mode=mode)
        return decorate(even(triton.jit(add_one)))

    def test_in_place_kernel_runs_once_for_each_call_and_gets_faster(self):
        kernel, x = self.tuned("learn"), torch.zeros(N, device="cuda")
        for _ in range(200):
            call(kernel, x)
            tunedb.triton.finish()
        self.assertTrue((x == 200).all())
        self.assertGreaterEqual(kernel.best_config.kwargs["BLOCK_SIZE"], 1024)

    def test_capture_while_other_threads_compile_and_time(self):
        kernel = self.tuned("search")
        x, y, new = (torch.zeros(n, device="cuda") for n in (N + 16, N + 32, N + 1))
        stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()

        def elsewhere():
            with torch.cuda.stream(stream):
                for _ in range(20):
                    call(kernel, y)

        for _ in range(4):
            call(kernel, x)
        with torch.cuda.graph(graph), ThreadPoolExecutor(1) as pool:
            call(kernel, x)
            call(kernel, new)
            pool.submit(elsewhere).result()
            tunedb.triton.finish()
        for _ in range(3):
            graph.replay()
        torch.cuda.synchronize()
        self.assertEqual([t.unique().tolist() for t in (x, y, new)], [[7], [20], [3]])

    def test_threads_on_every_device(self):
        kernel = self.tuned("search")

        def work(number):
            with torch.cuda.device(number % torch.cuda.device_count()):
                x = torch.zeros(N + 16 * (number % 3), device="cuda")
                for _ in range(200):
                    call(kernel, x)
                return x.unique().tolist()

        with ThreadPoolExecutor(6) as pool:
            self.assertEqual(list(pool.map(work, range(6))), [[200]] * 6)

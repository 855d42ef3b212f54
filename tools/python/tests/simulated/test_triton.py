"""tunedb.triton over the real Triton and its compiler. Only loading and launching are simulated."""

import json
import os
import subprocess
import threading
import time
import types
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import gpu
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.runtime.errors import OutOfResources

import tunedb.triton
from tunedb import _triton_builds, _triton_workers


class Tensor:
    dtype = "torch.float32"
    zeroed = 0

    def data_ptr(self):
        return 4096

    def zero_(self):
        self.zeroed += 1


def add_one(x, n, BLOCK_SIZE: tl.constexpr, EVEN: tl.constexpr = False):
    tl.static_assert(BLOCK_SIZE != 64)
    i = tl.program_id(0) * BLOCK_SIZE + tl.arange(0, BLOCK_SIZE)
    tl.store(x + i, tl.load(x + i, i < n) + 1, i < n)


def configs(*sizes, **keywords):
    return [triton.Config({"BLOCK_SIZE": size}, **keywords) for size in sizes]


def tuned(listed, **keywords):
    return tunedb.triton.autotune(listed, ["n"], **keywords)(triton.jit(add_one))


def call(kernel, n=4096, x=None):
    kernel[lambda meta: (triton.cdiv(n, meta["BLOCK_SIZE"]),)](x or Tensor(), n)


class TritonDriver:
    """Takes the place of Triton's CudaDriver."""

    def __init__(self, test):
        self.test, self.utils = test, self
        self.loaded_by = []

    def get_current_device(self):
        return self.test.gpu.device

    def set_current_device(self, device):
        pass

    def get_current_stream(self, device):
        return 0

    def get_current_target(self):
        return GPUTarget("cuda", 90, 32)

    def get_device_properties(self, device):
        return {"max_shared_mem": 232448}

    def load_binary(self, name, binary, shared, device):
        self.loaded_by.append(threading.current_thread())
        return object(), object(), 32, 0, 512

    def launcher_cls(self, source, metadata):
        def launch(blocks, *rest):
            n, size, even = rest[-3:]
            assert blocks == triton.cdiv(n, size)
            launched = types.SimpleNamespace(n=n, size=size, even=even)
            self.test.gpu.launch(launched, 100 if size == self.test.fastest else 200)

        return launch


class AutotuneTest(gpu.TestCase):
    def setUp(self):
        super().setUp()
        self.fastest, self.driver = 2048, TritonDriver(self)
        triton.runtime.driver.set_active(self.driver)
        self.addCleanup(tunedb.triton.finish)

    def sizes(self):
        return [launched.size for launched in self.gpu.launches]

    def settle(self, kernel, n=4096, calls=150):
        for _ in range(calls):
            call(kernel, n)
            tunedb.triton.finish()

    def test_compiles_pause_for_a_new_shape_but_not_for_ever(self):
        kernel, steps, ended = tuned(configs(128, 512)), [], threading.Event()
        call(kernel)

        def endless_compile():
            while not ended.is_set():
                steps.append(None)

        def steps_in_a_while():
            before = len(steps)
            time.sleep(0.1)
            return len(steps) - before

        def call_and_watch(n):
            seen = []

            def grid(meta):
                seen.extend(steps_in_a_while() for _ in range(4))
                return (triton.cdiv(n, meta["BLOCK_SIZE"]),)

            kernel[grid](Tensor(), n)
            return seen

        self.addCleanup(ended.set)
        _triton_workers.workers.add(
            _triton_builds.Build(0, "", endless_compile, print), urgent=True
        )
        while not steps_in_a_while():
            pass
        with mock.patch.object(_triton_workers, "_LONGEST_PAUSE_SECONDS", 60):
            self.assertEqual(call_and_watch(8192)[-1], 0)
        self.assertGreater(sum(call_and_watch(16384)[1:]), 0)

    def test_learns_from_real_calls_and_waits_for_one_compile(self):
        kernel = tuned(configs(128, 512, 2048))
        self.settle(kernel)
        self.assertEqual(len(self.gpu.launches), 150)
        self.assertEqual(self.driver.loaded_by.count(threading.current_thread()), 1)
        self.assertEqual(kernel.best_config.kwargs, {"BLOCK_SIZE": 2048})
        self.assertIs(kernel.cache[4096, "torch.float32"], kernel.best_config)
        call(kernel, 8192)
        self.assertEqual(self.sizes()[-1], 2048)

        self.restart()
        call(tuned(configs(256, 128, 512, 2048)))
        self.assertEqual(self.sizes()[-1], 2048)

    def test_learns_where_every_call_has_a_new_shape(self):
        kernel = tuned(configs(128, 2048))
        with mock.patch.object(
            self.gpu, "cuEventElapsedTime", wraps=self.gpu.cuEventElapsedTime
        ) as read:
            for n in range(1, 11):
                call(kernel, 4096 * n)
            self.assertEqual(read.call_count, 0)
            for n in range(11, 101):
                call(kernel, 4096 * n)
            self.assertGreater(read.call_count, 80)

    def test_shapes_wait_for_one_build_without_each_looking_for_it(self):
        kernel, shapes = tuned(configs(128, 2048), mode="search"), [4096, 8192, 16384]
        with (
            mock.patch.object(_triton_workers.workers, "add") as add,
            mock.patch.object(_triton_builds, "find", wraps=_triton_builds.find) as find,
        ):
            for n in shapes * 10:
                call(kernel, n)
        self.assertEqual((find.call_count, set(self.sizes())), (len(shapes) + 1, {128}))
        add.call_args.args[0].run()
        for n in shapes * 10:
            call(kernel, n)
        self.assertEqual(self.sizes()[-3:], [2048] * 3)

    def test_timings_leave_out_the_wait_for_the_host(self):
        kernel = tuned(configs(128, 2048))

        def recorded(host_ns):
            with (
                mock.patch("time.perf_counter_ns", side_effect=[0, host_ns]),
                mock.patch.object(tunedb.Site, "record") as record,
            ):
                self.settle(kernel, calls=1)
            return [round(made.args[1]) for made in record.call_args_list]

        self.assertEqual(recorded(30_000), [200_000])
        self.gpu.drained = True
        self.assertEqual((recorded(10_000), recorded(30_000)), ([195_000], []))
        self.gpu.idle = True
        self.assertEqual((recorded(30_000), recorded(90_000)), ([176_000], []))

    def test_settled_calls_are_seldom_timed(self):
        kernel = tuned(configs(128, 2048))
        self.settle(kernel, calls=2000)
        with mock.patch.object(self.gpu, "cuEventRecord", wraps=self.gpu.cuEventRecord) as record:
            self.settle(kernel, calls=1000)
        self.assertLess(record.call_count, 100)

    def test_configurations_that_do_not_fit_are_passed_over(self):
        unfit = configs(64) + configs(256, num_warps=32)
        self.settle(tuned(unfit + configs(128), mode="search"), calls=20)
        self.assertEqual(self.sizes(), [128] * 20)
        with self.assertRaises((OutOfResources, triton.CompilationError)):
            call(tuned(unfit), 16)

    def test_mistake_in_the_kernel_is_raised(self):
        kernel = tuned(configs(100, 200))
        for _ in range(2):
            with self.assertRaisesRegex(triton.CompilationError, "power of 2"):
                call(kernel)

    def test_pruning_hooks_and_heuristics(self):
        def at_most_n(listed, named, **_):
            return [c for c in listed if c.kwargs["BLOCK_SIZE"] <= named["n"]]

        hooked, x = [], Tensor()
        even = triton.heuristics({"EVEN": lambda named: named["n"] % named["BLOCK_SIZE"] == 0})
        kernel = tunedb.triton.autotune(
            configs(2048, 128, 512, pre_hook=lambda named: hooked.append(named["BLOCK_SIZE"])),
            key=["n"],
            prune_configs_by={"early_config_prune": at_most_n},
            reset_to_zero=["x"],
            restore_value=["x"],
            mode="search",
        )(even(triton.jit(add_one)))
        for n in [4096, 640] * 15:
            call(kernel, n, x)
            tunedb.triton.finish()
        seen = {(launched.n, launched.size, launched.even) for launched in self.gpu.launches}
        expected = {(4096, size, True) for size in (128, 512, 2048)}
        self.assertEqual(seen, expected | {(640, 128, True), (640, 512, False)})
        self.assertEqual(hooked, self.sizes())
        self.assertEqual(x.zeroed, 2)

    def test_capture_gets_the_best_and_no_events(self):
        kernel = tuned(configs(128, 2048), mode="search")
        self.settle(kernel, calls=20)
        self.gpu.capturing = True
        for n in (4096, 4096, 8192):
            call(kernel, n)
        self.gpu.capturing = False
        self.assertEqual(self.sizes()[20:], [2048] * 3)

    def test_threads_and_devices(self):
        kernel = tuned(configs(128, 512, 2048), mode="search")
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda n: call(kernel, n), [4096, 8192, 1024] * 40))
        self.assertEqual(len(self.gpu.launches), 120)
        self.gpu.device, self.fastest = 1, 512
        self.settle(kernel, calls=40)
        self.assertEqual(kernel.best_config.kwargs, {"BLOCK_SIZE": 512})

    def test_unusable_database_warns_once(self):
        with (
            mock.patch.dict(os.environ, TUNEDB_DIR=__file__),
            self.assertLogs("tunedb", "WARNING") as logs,
        ):
            kernel = tuned(configs(64, 128, 2048))
            for n in (4096, 4096, 8192):
                call(kernel, n)
        self.assertEqual((len(logs.output), self.sizes()), (1, [128] * 3))

    def test_forked_child_warns_once(self):
        kernel = tuned(configs(128, 2048))
        self.settle(kernel, calls=1)
        if (child := os.fork()) == 0:
            status = 1
            try:
                with self.assertLogs("tunedb", "WARNING") as logs:
                    for n in (4096, 4096, 8192):
                        call(kernel, n)
                status = int(len(logs.output) != 1 or self.sizes() != [128] * 4)
            finally:
                os._exit(status)
        self.assertEqual(os.waitpid(child, 0)[1], 0)

    def test_imported_cache_of_triton_gives_the_first_answer(self):
        def bench(launch, quantiles):
            before = self.gpu.now_ms
            launch()
            return [self.gpu.now_ms - before] * 3

        cache = Path(self.directory, "triton")
        listed = configs(128, 64, 2048)
        theirs = triton.autotune(listed, ["n"], do_bench=bench, cache_results=True)
        with mock.patch.dict(os.environ, TRITON_CACHE_DIR=str(cache)):
            call(theirs(triton.jit(add_one)))
        command = [os.environ["TUNEDB_COMMAND"], "--db", str(Path(self.directory, "db"))]
        where = ["--device", "NVIDIA H100"]
        files = map(str, cache.glob("*/add_one.autotune.json"))
        subprocess.run([*command, "import", *where, *files], check=True, capture_output=True)
        query = [*command, "query", *where, "--kernel", "add_one", "--dataset", "4096", "--json"]
        answer = json.loads(subprocess.check_output(query))
        self.assertEqual((answer["source"], answer["time_ns"]), ("measured", 100_000))
        with tunedb.Tuner(command[-1]) as tuner:
            call(tuned(listed, tuner=tuner))
        self.assertEqual(self.sizes()[-1], 2048)

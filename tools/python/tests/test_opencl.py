import tempfile
import unittest

import numpy as np
import pyopencl as cl
import pyopencl.array

import tunedb
from tunedb.opencl import TunedKernel

SOURCE = "kernel void count(global int *x) { x[get_global_id(0)] += 1; }"


class TunedKernelTest(unittest.TestCase):
    def setUp(self):
        self.context = cl.create_some_context(interactive=False)
        directory = self.enterContext(tempfile.TemporaryDirectory())
        self.tuner = self.enterContext(tunedb.Tuner(directory))

    def test_each_call_runs_once_on_either_kind_of_queue(self):
        for properties in (cl.command_queue_properties.PROFILING_ENABLE, 0):
            queue = cl.CommandQueue(self.context, properties=properties)
            x = pyopencl.array.to_device(queue, np.zeros(122, np.int32))
            count = TunedKernel(self.tuner, queue, SOURCE, "count", mode="search")
            for _ in range(12):
                count(x.shape, x.data)
            count.finish()
            self.assertEqual(x.get().tolist(), [12] * 122)
            self.assertEqual(count.site.best(122).source, "measured")
        self.tuner.flush()
        self.assertEqual(self.tuner.counters()["written"], 24)

    def test_identity_survives_the_binary_cache(self):
        queue = cl.CommandQueue(self.context)
        kernels = [TunedKernel(self.tuner, queue, SOURCE, "count") for _ in range(2)]
        first, second = (kernel.site.explain(122) for kernel in kernels)
        self.assertEqual(first["kernel_id"], second["kernel_id"])
        self.assertIn("kernel_features", second)

    def test_refused_size_gives_way_to_the_next(self):
        queue = cl.CommandQueue(self.context)
        x = pyopencl.array.to_device(queue, np.zeros(122, np.int32))
        count = TunedKernel(self.tuner, queue, SOURCE, "count")
        kernel, refused = count.kernel, count.site.best(122).local_size

        def refusing(queue, extents, local, *arguments, **keywords):
            return kernel(
                queue, extents, (7,) if local == refused else local, *arguments, **keywords
            )

        count.kernel = refusing
        count(x.shape, x.data)
        self.assertEqual(x.get().tolist(), [1] * 122)
        self.assertNotEqual(count.site.best(122).local_size, refused)

    def test_arguments_and_own_size_reach_the_site(self):
        source = "kernel void fill(global int *x, int step) { x[get_global_id(0) * step] = 1; }"
        queue = cl.CommandQueue(self.context)
        x = pyopencl.array.zeros(queue, 8 * 122, np.int32)
        fill = TunedKernel(self.tuner, queue, source, "fill")
        fill((122,), x.data, np.int32(8), own=(61,))
        same, other = (tunedb.Launch(122, (None, step), own=(61,)) for step in (9, 1))
        self.assertEqual(fill.site.best(same).source, "measured")
        self.assertNotEqual(fill.site.best(other).source, "measured")

    def test_existing_kernel_with_an_offset_and_candidates(self):
        source = "kernel void size(global int *x) { x[get_global_id(0)] = get_local_size(0); }"
        queue = cl.CommandQueue(self.context)
        x = pyopencl.array.zeros(queue, 20, np.int32)
        kernel = cl.Program(self.context, source).build().size
        tuned = TunedKernel(self.tuner, queue, kernel, candidates=[(2,), (8,)], mode="search")
        kernel.set_args(x.data)
        seen = set()
        for _ in range(6):
            tuned((16,), global_offset=(4,))
            seen.add(tuple(x.get().tolist()))
        self.assertEqual(seen, {(0,) * 4 + (size,) * 16 for size in (2, 8)})
        self.assertIn("kernel_features", tuned.site.explain(16))
        with self.assertRaises((cl.Error, ValueError)):
            tuned((15,), x.data)

"""Compares tunedb.triton.autotune with triton.autotune on a service's matrix products.

Each runs in a new process with empty caches: 5,000 calls on 28 shapes drawn at random,
with 48 configurations. It takes about four minutes, nearly all of it triton.autotune's.
"""

import argparse
import json
import multiprocessing
import os
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import torch
import triton
import triton.language as tl

import tunedb.triton

K = 4096
ROWS = (1, 7, 16, 33, 64, 100, 160, 256, 400, 700, 1024, 1500, 2500, 4096)
SHAPES = [(m, n) for m in ROWS for n in (4096, 14336)]
CONFIGS = [
    triton.Config({"BLOCK_M": m, "BLOCK_N": n, "BLOCK_K": k}, num_warps=warps, num_stages=4)
    for m in (16, 64, 128)
    for n in (32, 64, 128, 256)
    for k in (64, 128)
    for warps in (4, 8)
]
KEY = ["M", "N", "K"]
CALLS = 5000
# During these the compiles are busiest, and no call waits for room in the device's queue.
EARLY_CALLS = 250

Shape = tuple[int, int]
Figures = dict[str, Any]


# A service's batch size varies, so Triton is told not to compile apart for its values.
@triton.jit(do_not_specialize=["M"])  # type: ignore[untyped-decorator]
def matmul(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    M: tl.tensor,
    N: tl.tensor,
    K: tl.tensor,
    BLOCK_M: tl.constexpr,
    BLOCK_N: tl.constexpr,
    BLOCK_K: tl.constexpr,
) -> None:
    rows = tl.program_id(0) * BLOCK_M + tl.arange(0, BLOCK_M)[:, None]
    columns = tl.program_id(1) * BLOCK_N + tl.arange(0, BLOCK_N)[None, :]
    steps = tl.arange(0, BLOCK_K)
    a += rows * K + steps[None, :]
    b += steps[:, None] * N + columns
    total = tl.zeros((BLOCK_M, BLOCK_N), tl.float32)
    for _ in range(0, K, BLOCK_K):
        total = tl.dot(tl.load(a, rows < M, 0), tl.load(b), total)
        a += BLOCK_K
        b += BLOCK_K * N
    tl.store(c + rows * N + columns, total.to(tl.float16), rows < M)


class Service:
    def __init__(self) -> None:
        def matrix(*extents: int) -> torch.Tensor:
            return torch.randn(extents, dtype=torch.float16, device="cuda")

        self.a, self.c = matrix(max(ROWS), K), matrix(max(ROWS), 14336)
        self.b = {n: matrix(K, n) for n in (4096, 14336)}
        self.random = random.Random(1)
        torch.cuda.synchronize()

    def call(self, kernel: Any, shape: Shape, **config: int) -> float:
        """Returns the host's time for one call."""
        m, n = shape
        start = time.perf_counter()
        kernel[lambda meta: (-(-m // meta["BLOCK_M"]), n // meta["BLOCK_N"])](
            self.a, self.b[n], self.c, m, n, K, **config
        )
        return time.perf_counter() - start

    def serve(self, kernel: Any, calls: int) -> Figures:
        start, firsts, repeats = time.perf_counter(), dict[Shape, float](), list[float]()
        for done, shape in enumerate(self.random.choices(SHAPES, k=calls)):
            took = self.call(kernel, shape)
            if shape not in firsts:
                firsts[shape] = took
            elif done < EARLY_CALLS:
                repeats.append(took)
        torch.cuda.synchronize()
        first, *later = firsts.values()
        return {
            "all calls, s": time.perf_counter() - start,
            "first call, s": first,
            "new shape, median, ms": 1e3 * statistics.median(later),
            "new shape, worst, ms": 1e3 * max(later),
            "known shape, early, median, ms": 1e3 * statistics.median(repeats),
            "known shape, early, worst, ms": 1e3 * max(repeats),
        }

    def speed(self, ours: list[int], theirs: list[int]) -> Figures:
        """Compares winners as triton.autotune times them, with the L2 cache emptied."""

        def milliseconds(shape: Shape, index: int) -> float:
            config = CONFIGS[index].all_kwargs()
            return float(
                triton.testing.do_bench(
                    lambda: self.call(matmul, shape, **config), 1, 8, return_mode="median"
                )
            )

        ratios = [
            1 if a == b else milliseconds(shape, b) / milliseconds(shape, a)
            for shape, a, b in zip(SHAPES, ours, theirs, strict=True)
        ]
        return {"mean": statistics.geometric_mean(ratios), "worst": min(ratios)}

    def host_microseconds(self, *kernels: Any) -> list[float]:
        """Times settled calls in turns, in bursts that never fill the device's queue."""
        bursts: list[list[float]] = [[] for _ in kernels]
        for _ in range(15):
            for kernel, times in zip(kernels, bursts, strict=True):
                torch.cuda.synchronize()
                times.append(
                    1e6 * statistics.fmean(self.call(kernel, SHAPES[0]) for _ in range(400))
                )
        return [statistics.median(times) for times in bursts]


def winners(kernel: Any) -> list[int]:
    by_shape = {key[:2]: config for key, config in kernel.cache.items()}
    return [CONFIGS.index(by_shape[shape]) for shape in SHAPES]


def one_compile() -> Figures:
    return {"first call, s": Service().call(matmul, SHAPES[0], **CONFIGS[0].all_kwargs())}


def with_triton() -> Figures:
    kernel = triton.autotune(CONFIGS, KEY)(matmul)
    return {**Service().serve(kernel, CALLS), "winners": winners(kernel)}


def with_tunedb(theirs: list[int], rounds: int) -> Figures:
    service, kernel = Service(), tunedb.triton.autotune(CONFIGS, KEY)(matmul)
    figures, answers = service.serve(kernel, CALLS), {}
    for done in range(1, rounds + 1):
        answers[done * CALLS] = winners(kernel)
        if done < rounds:
            service.serve(kernel, CALLS)
    tunedb.triton.finish()
    figures["compiled"] = len(matmul.device_caches[0][0])
    for calls in {CALLS, rounds // 2 * CALLS, rounds * CALLS}:
        figures[f"speed after {calls} calls"] = service.speed(answers[calls], theirs)
    settled = triton.autotune(CONFIGS, KEY)(matmul)
    settled.cache.update(kernel.cache)
    figures["settled call, us"], figures["the same by triton.autotune, us"] = (
        service.host_microseconds(kernel, settled)
    )
    return {**figures, "winners": answers[rounds * CALLS]}


def afresh(name: str, run: Callable[..., Figures], *arguments: object) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(TRITON_CACHE_DIR=f"{folder}/triton", TUNEDB_DIR=f"{folder}/tunedb")
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            figures = pool.submit(run, *arguments).result()
    print(name, json.dumps(figures), flush=True)
    return figures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--winners", type=Path, help="triton.autotune's, to skip running it again")
    parser.add_argument("--rounds", type=int, default=8, help="of 5,000 calls for tunedb to settle")
    options = parser.parse_args()
    afresh("one compile", one_compile)
    if options.winners:
        baseline = json.loads(options.winners.read_text())
    else:
        baseline = afresh("triton.autotune", with_triton)["winners"]
    afresh("tunedb", with_tunedb, baseline, options.rounds)

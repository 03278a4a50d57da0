"""Start-up, functors, reductions, draws and products."""

import statistics
import subprocess
import sys
import time
from typing import Any, Callable

from timing import N, ON_GPU, SIDE, Arrays, Timings, array_libraries, installed


def core_work(key: str, lib: Arrays) -> Callable[[], Any] | None:
    if key.startswith("small"):
        a, b = lib.randn(1000), lib.randn(1000)
        return (lambda: a + b) if key == "small_add" else (lambda: a.sum().item())
    if key == "matmul":
        a, b = (lib.randn(*[8192 if ON_GPU else 2048] * 2) for _ in range(2))
        return lambda: a @ b
    x, y = lib.randn(2, N)
    square, tall = x.reshape(SIDE, SIDE), x.reshape(-1, 16)
    works = {
        "add": lambda: x + y,
        "sum": x.sum,
        "var": None if lib.name == "cupy" else x.var,  # CuPy's takes seconds
        "argmax": x.argmax,
        "column_sums": lambda: square.sum(0),
        "row_sums": lambda: square.sum(1),
        "column_sums_tall": lambda: tall.sum(0),
        "row_sums_tall": lambda: tall.sum(1),
    }
    if lib.torch:
        works.update(logsumexp=lambda: square.logsumexp(1), transpose=lambda: square.t().contiguous())
        works.update(uniform=x.uniform_, normal=x.normal_)
    else:
        xp = lib.module

        def logsumexp() -> Any:
            peak = square.max(1, keepdims=True)
            return xp.log(xp.exp(square - peak).sum(1)) + peak[:, 0]

        works.update(logsumexp=logsumexp, transpose=lambda: xp.ascontiguousarray(square.T))
        works.update(uniform=lambda: lib.generator.random(dtype="float32", out=x, size=N))
        works.update(normal=lambda: lib.generator.standard_normal(dtype="float32", out=x, size=N))
    return works.get(key)


def timings(key: str) -> Timings:
    if key == "start":
        yield from start()
        return
    calls = {"small_add": 5000, "small_sum": 2000, "matmul": 1}.get(key, 10 if ON_GPU else 2)
    for lib in array_libraries():
        if work := core_work(key, lib):
            yield lib.name, lib.time(work, calls)


def start() -> Timings:
    name = "cupy" if ON_GPU else "numpy"  # PyTorch takes several times as long
    if not installed(name):
        return
    samples = []
    for _ in range(4):
        began = time.perf_counter()
        code = f"import {name} as xp; print((xp.ones(1000) * 2).sum(), flush=True)"
        with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            samples.append(time.perf_counter() - began)
    yield name, statistics.median(samples[1:])

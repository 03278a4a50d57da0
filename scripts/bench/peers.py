"""Times the installed peers on the workloads of main.lua, by the same method.

usage: peers.py DEVICE KEY...
Prints a line of key, peer and median seconds, separated by tabs, for each pair that can run.
"""

import importlib.util
import os
import statistics
import subprocess
import sys
import time
from typing import Any, Callable, Iterator

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

DEVICE = sys.argv[1]
ON_GPU = DEVICE != "cpu"
POWER = 28 if ON_GPU else 24
N, SIDE, SHRINK = 1 << POWER, 1 << POWER // 2, 1 if ON_GPU else 10

Timings = Iterator[tuple[str, float]]


def installed(module: str) -> bool:
    return importlib.util.find_spec(module) is not None


def median_time(work: Callable[[], Any], wait: Callable[[], Any], calls: int = 1) -> float:
    samples = []
    for _ in range(2 + (9 if ON_GPU else 3)):
        wait()
        start = time.perf_counter()
        for _ in range(calls):
            work()
        wait()
        samples.append((time.perf_counter() - start) / calls)
    return statistics.median(samples[2:])


class Arrays:
    """The little that differs between NumPy, CuPy and PyTorch."""

    def __init__(self, name: str) -> None:
        self.name, self.module = name, importlib.import_module(name)
        self.torch = name == "torch"
        self.generator = None if self.torch else self.module.random.default_rng(1)

    def randn(self, *shape: int) -> Any:
        if self.torch:
            return self.module.randn(shape, device=DEVICE)
        return self.generator.standard_normal(shape, dtype="float32")

    def wait(self) -> None:
        if ON_GPU:
            self.module.cuda.synchronize() if self.torch else self.module.cuda.Device().synchronize()

    def time(self, work: Callable[[], Any], calls: int = 1) -> float:
        return median_time(work, self.wait, calls)


def array_libraries() -> list[Arrays]:
    return [Arrays(name) for name in (("torch", "cupy") if ON_GPU else ("numpy", "torch")) if installed(name)]


def core_work(key: str, lib: Arrays) -> Callable[[], Any] | None:
    if key.startswith("small"):
        a, b = lib.randn(1000), lib.randn(1000)
        return (lambda: a + b) if key == "small_add" else (lambda: a.sum().item())
    if key == "matmul":
        a, b = (lib.randn(*[8192 if ON_GPU else 2048] * 2) for _ in range(2))
        return lambda: a @ b
    count = 512000 if key == "pearson_small" else N
    pair = lib.randn(2, count)
    x, y = pair
    square, tall = (x.reshape(SIDE, SIDE), x.reshape(-1, 16)) if count == N else (x, x)
    works = {
        "add": lambda: x + y,
        "sum": x.sum,
        "var": None if lib.name == "cupy" else x.var,  # CuPy's takes seconds
        "argmax": x.argmax,
        "column_sums": lambda: square.sum(0),
        "row_sums": lambda: square.sum(1),
        "column_sums_tall": lambda: tall.sum(0),
        "row_sums_tall": lambda: tall.sum(1),
        "pearson": (lambda: lib.module.corrcoef(pair)[0, 1].item()) if lib.name != "cupy" else None,
        "pearson_small": lambda: lib.module.corrcoef(pair)[0, 1].item(),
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


def core(key: str) -> Timings:
    calls = {"small_add": 5000, "small_sum": 2000, "pearson_small": 20, "matmul": 1, "pearson": 1}.get(key, 10 if ON_GPU else 2)
    for lib in array_libraries():
        if work := core_work(key, lib):
            yield lib.name, lib.time(work, calls)


def start(_: str) -> Timings:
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


def knn(key: str) -> Timings:
    n, d = (60000, 784) if key == "knn_wide" else (1000000, 128)
    n, m, k = n // SHRINK, 10000 // SHRINK, 100 if key == "knn_100" else 10
    if key == "knn_shifted":
        return  # the peers' answers are wrong here
    if installed("torch"):
        lib = Arrays("torch")
        points, queries = lib.randn(n, d), lib.randn(m, d)
        norms = points.square().sum(1)
        batches = queries.split(max(1, 2**30 // n))
        yield "torch", lib.time(lambda: [norms.addmm(q, points.T, alpha=-2).topk(k, largest=False) for q in batches])
    if not ON_GPU and installed("sklearn"):
        from sklearn.neighbors import NearestNeighbors

        lib = Arrays("numpy")
        model, queries = NearestNeighbors(n_neighbors=k, algorithm="brute").fit(lib.randn(n, d)), lib.randn(m, d)
        yield "sklearn", lib.time(lambda: model.kneighbors(queries))


def som(key: str) -> Timings:
    if key != "som_batch" and not ON_GPU and installed("minisom"):
        from minisom import MiniSom

        side, dim = map(int, key.split("_")[2:])
        lib, model = Arrays("numpy"), MiniSom(side, side, dim, sigma=side / 4, learning_rate=0.1)
        samples = lib.generator.random((50, dim))
        yield "minisom", lib.time(lambda: model.train(samples, len(samples))) / len(samples)


def oja(w: Any, x: Any, rate: Any) -> Any:
    """The change in w, for any of the libraries."""
    y = (w * x).sum(1)[:, None]
    return rate * y * (x - y * w)


def cd1(xp: Any, v: Any, noise: Any, w: Any, visible_bias: Any, hidden_bias: Any) -> list[Any]:
    """The changes in w and the biases."""
    sigmoid = getattr(xp, "sigmoid", lambda z: 1 / (1 + xp.exp(-z)))
    hidden = sigmoid(v @ w + hidden_bias)
    fired = (noise < hidden).float() if hasattr(xp, "sigmoid") else (noise < hidden).astype("float32")
    dream = sigmoid(fired @ w.T + visible_bias)
    again = sigmoid(dream @ w + hidden_bias)
    return [1e-4 * change for change in (v.T @ hidden - dream.T @ again, (v - dream).sum(0), (hidden - again).sum(0))]


def eager_rule(key: str, lib: Arrays) -> Callable[[], Any]:
    if "chain" in key or "axpby" in key:
        x, y, xp = lib.randn(N), lib.randn(N), lib.module
        return (lambda: 2 * x + 3 * y) if "axpby" in key else (lambda: xp.tanh(x * y + 1) * xp.exp(-x * x) + y)
    if "oja" in key:
        w, x = lib.randn(64, 784) * 0.01, lib.randn(784) * 0.1
        return lambda: w.add_(oja(w, x, 1e-3)) if lib.torch else w.__iadd__(oja(w, x, 1e-3))
    v, state = lib.randn(128, 784).clip(0, 1), [lib.randn(*shape) * 0.01 for shape in ((784, 512), (784,), (512,))]

    def step() -> None:
        noise = lib.module.rand(128, 512, device=DEVICE) if lib.torch else lib.generator.random((128, 512), "float32")
        for value, change in zip(state, cd1(lib.module, v, noise, *state)):
            value += change

    return step


def captured(torch: Any, step: Callable[[], Any], count: int) -> Callable[[], Any]:
    """`count` steps as a CUDA graph, on one fixed sample."""
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(count):
            step()
    return graph.replay


def jax_rule(key: str) -> Timings:
    import jax

    jax.config.update("jax_default_matmul_precision", "highest")
    seed, normal = jax.random.key(1), jax.random.normal
    if key == "rule_edit":
        w, x, samples = normal(seed, (64, 784)) * 0.01, normal(seed, (784,)).block_until_ready(), []
        for power in range(1, 6):
            began = time.perf_counter()
            jax.jit(lambda w, x, power=power: w + oja(w, x, 1e-3) ** power)(w, x).block_until_ready()
            samples.append(time.perf_counter() - began)
        yield "jax", statistics.median(samples)
        return
    if "oja" in key:
        state, inputs = normal(seed, (64, 784)) * 0.01, normal(seed, (10000 // SHRINK, 784)) * 0.1
        step = lambda w, x: (w + oja(w, x, 1e-3), None)
    else:
        state = [normal(seed, shape) * 0.01 for shape in ((784, 512), (784,), (512,))]
        inputs, v = jax.random.split(seed, 2000 // SHRINK**2), normal(seed, (128, 784)).clip(0, 1)
        changes = lambda state, draw: cd1(jax.numpy, v, jax.random.uniform(draw, (128, 512)), *state)
        step = lambda state, draw: ([a + b for a, b in zip(state, changes(state, draw))], None)
    loop = jax.jit(lambda state, inputs: jax.lax.scan(step, state, inputs, unroll=20 if "oja" in key else 4)[0])
    yield "jax scan", median_time(lambda: jax.block_until_ready(loop(state, inputs)), lambda: None) / len(inputs)


def rule(key: str) -> Timings:
    scan, calls = key.endswith("scan"), 2 if "chain" in key or "axpby" in key else 200 // SHRINK
    if (scan or key == "rule_edit") and installed("jax"):
        yield from jax_rule(key)
    for lib in array_libraries() if key != "rule_edit" else []:
        if lib.name == "cupy":
            continue
        step = eager_rule(key, lib)
        if not (scan and ON_GPU):
            yield lib.name, lib.time(step, calls)
        if ON_GPU:
            compiled = lib.module.compile(step)
            seconds = lib.time(compiled, calls)
            if scan:
                yield "torch.compile in a graph", lib.time(captured(lib.module, compiled, 100)) / 100
            else:
                yield "torch.compile", seconds


def main() -> None:
    groups = {"start": start, "knn": knn, "som": som, "rule": rule, "memory": lambda key: iter(())}
    for key in sys.argv[2:]:
        for peer, seconds in groups.get(key.split("_")[0], core)(key):
            print(key, peer, seconds, sep="\t", flush=True)


if __name__ == "__main__":
    main()

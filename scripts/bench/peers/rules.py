"""Learning rules."""

import statistics
import time
from typing import Any, Callable

from timing import DEVICE, N, ON_GPU, SHRINK, Arrays, Timings, array_libraries, installed, median_time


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


def timings(key: str) -> Timings:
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

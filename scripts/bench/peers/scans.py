"""The rules of scans.lua in JAX, each at the best of a plain scan and unrolled ones.

A rule is a function of the number of steps. It returns the step, the constants, the first state and the inputs, and
the step maps (constants, state, one row of the inputs) to the next state.
"""

from typing import Any, Callable

from timing import ON_GPU, Timings, installed, median_time

if installed("jax"):
    import jax
    import jax.numpy as jnp
    import numpy

    jax.config.update("jax_default_matmul_precision", "highest")
    generator = numpy.random.default_rng(1)

Rule = tuple[Callable[[Any, Any, Any], Any], Any, Any, Any]

STEPS = 4000 if ON_GPU else 100
FEWER_STEPS = {"sparse_coding": 200 if ON_GPU else 2, "settling": STEPS // 4}
UNROLLINGS = (1, 16) if ON_GPU else (1, 4)
# These have inner loops, which are unrolled already.
LONG_STEP_UNROLLINGS = {"sparse_coding": (1,), "settling": (1, 4)}


def randn(*shape: int) -> Any:
    return generator.standard_normal(shape, dtype="float32")


def rand(*shape: int) -> Any:
    return generator.random(shape, dtype="float32")


def zeros(*shape: int) -> Any:
    return numpy.zeros(shape, "float32")


def eye(size: int) -> Any:
    return numpy.eye(size, dtype="float32")


def oja(n: int) -> Rule:
    def step(_, w, x):
        y = w @ x
        return w + 1e-4 * (jnp.outer(y, x) - jnp.square(y)[:, None] * w)

    return step, None, randn(64, 784) * 0.01, randn(n, 784)


def sanger(n: int) -> Rule:
    def step(_, w, x):
        y = (w @ x)[:, None]
        explained = jnp.cumsum(y * w, axis=0)
        return w + 1e-4 * y * (x - explained)

    return step, None, randn(16, 784) * 0.01, randn(n, 784)


def chaotic_weights() -> Any:
    return randn(1000, 1000) * (1.5 / 1000**0.5)


def reservoir(n: int) -> Rule:
    def step(weights, v, drive):
        return v + 0.1 * (weights @ jnp.tanh(v) - v + drive)

    return step, chaotic_weights(), randn(1000), randn(n, 1000)


def force(n: int) -> Rule:
    def step(constants, state, target):
        weights, feedback = constants
        v, inverse, readout = state
        rates = jnp.tanh(v)
        output = readout @ rates
        gain = inverse @ rates
        scale = 1 / (1 + rates @ gain)
        inverse -= scale * jnp.outer(gain, gain)
        readout -= scale * (output - target) * gain
        v += 0.1 * (weights @ rates - v + feedback * output)
        return v, inverse, readout

    targets = numpy.sin(numpy.arange(1, n + 1, dtype="float32") * 0.05)
    return step, (chaotic_weights(), rand(1000) * 2 - 1), (randn(1000), eye(1000), zeros(1000)), targets


def som(n: int) -> Rule:
    def step(places, w, x):
        winner = jnp.argmin(jnp.square(w - x).sum(axis=1))
        squares = jnp.square(places - places[winner]).sum(axis=1, keepdims=True)
        return w + 0.1 * jnp.exp(squares / -8) * (x - w)

    places = numpy.stack(numpy.divmod(numpy.arange(1024, dtype="float32"), 32), axis=1)
    return step, places, randn(1024, 16), randn(n, 16)


def backprop(n: int) -> Rule:
    def step(_, layers, sample):
        first, second = layers
        x, label = sample
        hidden = jnp.tanh(first @ x)
        error = jax.nn.softmax(second @ hidden) - label
        hidden_error = (error @ second) * (1 - hidden * hidden)
        return first - 0.01 * jnp.outer(hidden_error, x), second - 0.01 * jnp.outer(error, hidden)

    labels = eye(10)[generator.integers(10, size=n)]
    return step, None, (randn(100, 784) * 0.03, randn(10, 100) * 0.1), (randn(n, 784), labels)


def diffusion(_: int) -> Rule:
    def step(_, u, __):
        around = jnp.roll(u, 1, 0) + jnp.roll(u, -1, 0) + jnp.roll(u, 1, 1) + jnp.roll(u, -1, 1)
        return u + 0.1 * (around - 4 * u + u - u * u * u)

    return step, None, rand(256, 256), None


def sparse_coding(n: int) -> Rule:
    def step(_, atoms, x):
        def refine(_, codes):
            moved = codes + 0.1 * (x - codes @ atoms) @ atoms.T
            return moved - jnp.clip(moved, -0.01, 0.01)

        codes = jax.lax.fori_loop(0, 50, refine, jnp.zeros((100, 512)), unroll=ON_GPU)
        atoms += 1e-3 * codes.T @ (x - codes @ atoms)
        return atoms / jnp.linalg.norm(atoms, axis=1, keepdims=True)

    return step, None, randn(512, 256) / 16, randn(n, 100, 256)


def stdp(n: int) -> Rule:
    """jax.random.poisson loops until every draw is done. Inverting a table of the distribution is much faster."""

    def step(cumulative, state, key):
        w, v, trace = state
        counts = (jax.random.uniform(key, (300, 1)) > cumulative).sum(axis=1)
        fired = (v > 1).astype("float32")
        v = 0.95 * v * (1 - fired) + w @ fired - 0.012 * fired.sum() + 0.1 * counts
        w = jnp.clip(w + 1e-4 * (jnp.outer(fired, trace) - 1.05 * jnp.outer(trace, fired)), 0, 0.02)
        return w, v, 0.95 * trace + fired

    chances = numpy.exp(-0.7) * numpy.cumprod([1] + [0.7 / count for count in range(1, 10)])
    state = rand(300, 300) * 0.02, rand(300), zeros(300)
    return step, chances.cumsum().astype("float32"), state, jax.random.split(jax.random.key(1), n)


def bcm(n: int) -> Rule:
    def step(inhibition, state, x):
        w, threshold = state
        drive = w @ x
        y = jax.nn.relu(drive - inhibition @ jax.nn.relu(drive))
        return w + 1e-5 * jnp.outer(y * (y - threshold), x), threshold + 0.02 * (y * y - threshold)

    return step, (1 - eye(50)) * 0.02, (randn(50, 333) * 0.05, zeros(50) + 1), randn(n, 333)


def neural_gas(n: int) -> Rule:
    def step(_, w, sample):
        x, reach = sample
        ranks = jnp.square(w - x).sum(axis=1).argsort().argsort()
        return w + 0.1 * jnp.exp(-ranks / reach)[:, None] * (x - w)

    return step, None, randn(150, 37), (randn(n, 37), numpy.linspace(10, 1, n, dtype="float32"))


def winners(n: int) -> Rule:
    def step(_, state, x):
        w, usage = state
        _, best = jax.lax.top_k(w @ x - usage, 7)
        w = w.at[best].add(0.02 * (x - w[best]), unique_indices=True)
        return w, (0.99 * usage).at[best].add(0.1, unique_indices=True)

    return step, None, (randn(500, 123) * 0.1, zeros(500)), randn(n, 123)


def ica(n: int) -> Rule:
    def step(_, unmixing, x):
        y = x @ unmixing.T
        return unmixing + 1e-3 * (jnp.eye(30) - jnp.tanh(y).T @ y / len(y)) @ unmixing

    return step, None, eye(30), randn(n, 6, 30) ** 3 / 4


def td(n: int) -> Rule:
    """The branch is a jnp.where, since lax.cond waits for the host at every step."""

    def step(_, learned, move):
        values, trace = learned
        state, next_state, reward, ended = move
        surprise = reward + 0.95 * values[next_state] - values[state]
        trace = trace.at[state].add(1)
        return values + 0.1 * surprise * trace, jnp.where(ended, 0, 0.9 * trace)

    path = generator.integers(1001, size=n + 1, dtype="int32")
    return step, None, (rand(1001), zeros(1001)), (path[:-1], path[1:], randn(n), rand(n) < 0.1)


def settling(n: int) -> Rule:
    def step(others, state, x):
        w, lateral = state
        drive, y = w @ x, jnp.zeros(90)
        for _ in range(15):
            y += 0.3 * (jax.nn.sigmoid(drive + lateral @ y) - y)
        lateral = jnp.minimum(lateral - 0.01 * (jnp.outer(y, y) - 0.04) * others, 0)
        return w + 0.01 * y[:, None] * (x - w), lateral

    return step, 1 - eye(90), (randn(90, 250) * 0.06, zeros(90, 90)), randn(n, 250)


def seconds_a_step(rule: Rule, steps: int, unroll: int) -> float:
    step, *arguments = rule
    arguments = jax.device_put(arguments)

    @jax.jit
    def scan(constants, first, inputs):
        return jax.lax.scan(lambda state, row: (step(constants, state, row), None), first, inputs, steps, unroll=unroll)

    return median_time(lambda: jax.block_until_ready(scan(*arguments)), lambda: None) / steps


def timings(key: str) -> Timings:
    if not installed("jax"):
        return
    name = key.removeprefix("scan_")
    steps = FEWER_STEPS.get(name, STEPS)
    rule = globals()[name](steps)
    times = {unroll: seconds_a_step(rule, steps, unroll) for unroll in LONG_STEP_UNROLLINGS.get(name, UNROLLINGS)}
    best = min(times, key=times.__getitem__)
    yield f"jax scan (unroll {best})", times[best]

"""Correlation, neighbours and maps."""

from typing import Any

from timing import DEVICE, N, ON_GPU, SHRINK, Arrays, Timings, array_libraries, installed, median_time

SEARCHES = {  # points, columns, queries, k
    "knn_100": (10**6, 128, 10**4, 100),
    "knn_one": (10**6, 128, 1, 10),
    "knn_wide": (60000, 784, 10**4, 10),
    "knn_narrow": (2 * 10**6, 10, 10**5, 10),
    "knn_nearest": (4096, 128, 10**6, 1),
}


def two_pass(x: Any, y: Any) -> Any:
    x, y = x - x.mean(), y - y.mean()
    return (x * y).sum() / ((x * x).sum() * (y * y).sum()).sqrt()


def correlation(key: str) -> Timings:
    for lib in array_libraries():
        if lib.name == "cupy":  # its corrcoef of long rows takes seconds
            continue
        if key == "corrcoef":
            columns = lib.randn(100000 // SHRINK, 2048).T
            yield lib.name, lib.time(lambda: lib.module.corrcoef(columns))
            continue
        pair, calls = (lib.randn(2, N), 1) if key == "pearson" else (lib.randn(2, 512000), 20)
        yield lib.name, lib.time(lambda: lib.module.corrcoef(pair)[0, 1].item(), calls)
        if ON_GPU:
            compiled, (x, y) = lib.module.compile(two_pass, dynamic=False), pair
            yield "torch.compile", lib.time(lambda: compiled(x, y).item(), calls)


def recall(points: Any, queries: Any, found: Any) -> float:
    """Against float64 differences, for the first queries."""
    wide = points.double() if ON_GPU else points.astype("float64")
    shares = []
    for query, rows in zip(queries[: 200 // SHRINK], found):
        expected = ((wide - query) ** 2).sum(1).argsort()[: len(rows)]
        shares.append(len(set(expected.tolist()) & set(rows.tolist())) / len(rows))
    return sum(shares) / len(shares)


def knn(key: str) -> Timings:
    n, d, m, k = SEARCHES.get(key, (10**6, 128, 10**4, 10))
    n, m = n // SHRINK, max(m // SHRINK, 1)
    if not installed("torch" if ON_GPU else "sklearn"):
        return
    lib = Arrays("torch" if ON_GPU else "numpy")
    points, queries, centers = lib.randn(n, d), lib.randn(m, d), lib.randn(100, d) * 100
    for rows in (points, queries):
        if key == "knn_shifted":
            rows += 1000
        elif key == "knn_clusters":
            rows += centers[lib.randn(len(rows)).argsort() % 100]
    if ON_GPU:
        norms = points.square().sum(1)

        def nearest(batch: Any) -> Any:
            scores = norms.addmm(batch, points.T, alpha=-2)
            return scores.argmin(1, keepdim=True) if k == 1 else scores.topk(k, largest=False).indices

        name, search = "torch", lambda: lib.module.cat([nearest(batch) for batch in queries.split(2**30 // n)])
    else:
        from sklearn.neighbors import NearestNeighbors

        model = NearestNeighbors(n_neighbors=k, algorithm="brute").fit(points)
        name, search = "sklearn", lambda: model.kneighbors(queries)[1]
    yield f"{name} at recall {recall(points, queries, search()):.3g}", lib.time(search)


def batch_som() -> Timings:
    lib = Arrays("torch")
    torch = lib.module
    samples, weights = (torch.rand(rows, 128, device=DEVICE) for rows in (10**6 // SHRINK**2, 4096))
    grid = torch.cartesian_prod(*[torch.arange(64.0, device=DEVICE)] * 2)
    strengths = (torch.cdist(grid, grid).square() / -50).exp()

    def epoch() -> Any:
        norms = weights.square().sum(1)
        winners = torch.cat([norms.addmm(part, weights.T, alpha=-2).argmin(1) for part in samples.split(1 << 17)])
        sums, counts = torch.zeros_like(weights).index_add_(0, winners, samples), winners.bincount(minlength=4096)
        return strengths @ sums / (strengths @ counts.float())[:, None]

    yield "torch", lib.time(epoch)


def online_som(side: int, dim: int) -> Timings:
    if ON_GPU and installed("jax"):
        import jax

        xp, seed = jax.numpy, jax.random.key(1)
        grid = xp.stack(xp.divmod(xp.arange(side * side), side), 1).astype("float32")
        weights, samples = (jax.random.uniform(key, (rows, dim)) for key, rows in zip(jax.random.split(seed), (side * side, 5000)))

        def step(w: Any, x: Any) -> tuple[Any, None]:
            centre = grid[((x - w) ** 2).sum(1).argmin()]
            return w + 0.1 * xp.exp(((grid - centre) ** 2).sum(1, keepdims=True) / (-2 * (side / 4) ** 2)) * (x - w), None

        train = jax.jit(lambda w, xs: jax.lax.scan(step, w, xs, unroll=20)[0])
        yield "jax scan", median_time(lambda: train(weights, samples).block_until_ready(), lambda: None) / len(samples)
    elif not ON_GPU and installed("minisom"):
        from minisom import MiniSom

        lib, model = Arrays("numpy"), MiniSom(side, side, dim, sigma=side / 4, learning_rate=0.1)
        samples = lib.generator.random((50, dim))
        yield "minisom", lib.time(lambda: model.train(samples, len(samples))) / len(samples)


def timings(key: str) -> Timings:
    if key.startswith("knn"):
        yield from knn(key)
    elif key.startswith("som_online"):
        yield from online_som(*map(int, key.split("_")[2:]))
    elif key != "som_batch":
        yield from correlation(key)
    elif installed("torch"):
        yield from batch_som()

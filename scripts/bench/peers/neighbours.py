"""Exact neighbours: FlashLib and PyTorch on a GPU, and scikit-learn and SciPy on a CPU."""

from typing import Any, Callable, Iterator, NamedTuple

from timing import DEVICE, ON_GPU, SHRINK, Arrays, Timings, installed

Search = Callable[[Any], Any]  # from queries to the rows of their neighbours


class Case(NamedTuple):
    n: int = 10**6
    d: int = 128
    m: int = 10**4  # 0 for a graph
    k: int = 10
    data: str = "normal"
    with_fit: bool = False


CASES = {
    "knn": Case(),
    "knn_100": Case(k=100),
    "knn_shifted": Case(data="shifted"),
    "knn_clusters": Case(data="far clusters"),
    "knn_one": Case(m=1),
    "knn_wide": Case(n=60000, d=784),
    "knn_narrow": Case(n=2 * 10**6, d=10, m=10**5),
    "knn_nearest": Case(n=4096, m=10**6, k=1),
    "knn_graph_clusters": Case(d=50, m=0, k=15, data="near clusters", with_fit=True),
    "knn_graph_uniform": Case(d=3, m=0, k=30, data="uniform", with_fit=True),
    "knn_subspace": Case(n=2 * 10**6, d=10, m=10**5, data="subspace", with_fit=True),
}
CLUSTERS = {"far clusters": (100, 100), "near clusters": (30, 3)}  # how many, and the spread of their centres
LONGEST = 0.3 if ON_GPU else 5  # seconds; a search that would take longer is timed on some of the queries


def draw(lib: Arrays, data: str, n: int, d: int) -> Any:
    if data == "uniform":
        return lib.module.rand(n, d, device=DEVICE) if ON_GPU else lib.generator.random((n, d), dtype="float32")
    if data == "subspace":
        return lib.randn(n, 3) @ lib.randn(3, d) + 0.05 * lib.randn(n, d)
    if data in CLUSTERS:
        count, spread = CLUSTERS[data]
        return lib.randn(n, d) + spread * lib.randn(count, d)[lib.randn(n).argsort() % count]
    return lib.randn(n, d) + (1000 if data == "shifted" else 0)


def recall(points: Any, queries: Any, found: Any) -> float:
    """Against float64 differences."""
    wide = points.double() if ON_GPU else points.astype("float64")
    shares = []
    for query, rows in zip(queries, found):
        expected = ((wide - query) ** 2).sum(1).argsort()[: len(rows)]
        shares.append(len(set(expected.tolist()) & set(rows.tolist())) / len(rows))
    return sum(shares) / len(shares)


def gpu_peers(points: Any, k: int) -> Iterator[tuple[str, Callable[[], Search]]]:
    """Each peer's name, and a function that fits it."""
    import torch

    def fit() -> Search:
        norms = points.square().sum(1)

        def nearest(batch: Any) -> Any:
            scores = norms.addmm(batch, points.T, alpha=-2)
            return scores.argmin(1, keepdim=True) if k == 1 else scores.topk(k, largest=False).indices

        return lambda queries: torch.cat([nearest(batch) for batch in queries.split(2**30 // len(points))])

    yield "torch", fit
    if installed("flashlib"):
        from flashlib import flash_knn

        yield "flashlib", lambda: lambda queries: flash_knn(queries, points, k)[1]


def cpu_peers(points: Any, k: int, with_trees: bool) -> Iterator[tuple[str, Callable[[], Search]]]:
    from scipy.spatial import cKDTree
    from sklearn.neighbors import NearestNeighbors

    def fit_sklearn(algorithm: str) -> Search:
        jobs = -1 if algorithm == "kd_tree" else None  # brute force has threads of its own
        model = NearestNeighbors(n_neighbors=k, algorithm=algorithm, n_jobs=jobs).fit(points)
        return lambda queries: model.kneighbors(queries)[1]

    def fit_scipy() -> Search:
        tree = cKDTree(points, balanced_tree=False)  # quicker to build, and no slower to search
        return lambda queries: tree.query(queries, k, workers=-1)[1].reshape(-1, k)

    yield "sklearn brute", lambda: fit_sklearn("brute")
    if with_trees:
        yield "sklearn kd_tree", lambda: fit_sklearn("kd_tree")
        yield "cKDTree", fit_scipy


def timings(key: str) -> Timings:
    if key not in CASES or not installed("torch" if ON_GPU else "sklearn"):
        return
    case, lib = CASES[key], Arrays("torch" if ON_GPU else "numpy")
    n, m = case.n // SHRINK, case.m and max(case.m // SHRINK, 1)
    rows = draw(lib, case.data, n + m, case.d)
    points = rows[:n]
    queries, k = (rows[n:], case.k) if m else (points, case.k + 1)  # in a graph, each point finds itself too
    with_trees = case.d <= 16 or case.data in CLUSTERS
    for name, fit in gpu_peers(points, k) if ON_GPU else cpu_peers(points, k, with_trees):
        search, checked = fit(), queries[: 200 // SHRINK]
        name += f" at recall {recall(points, checked, search(checked)):.3g}"
        trial = queries[: min(max(len(queries) // 50, 1), 4096)]
        trial_seconds = lib.time(lambda: search(trial))
        asked = queries[: max(int(len(trial) * LONGEST / trial_seconds), len(trial))]
        seconds = lib.time(lambda: search(asked)) * len(queries) / len(asked)
        if len(asked) < len(queries):
            name += f", from {len(asked)} queries"
        yield name, seconds + (lib.time(fit) if case.with_fit else 0)

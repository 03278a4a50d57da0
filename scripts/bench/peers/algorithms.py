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

"""The nine-point matrix of dia.lua, as CSR: cuSPARSE through CuPy, or SciPy."""

import importlib

from timing import ON_GPU, Arrays, Timings, installed

POWER = 24 if ON_GPU else 20
N, SIDE = 1 << POWER, 1 << POWER // 2


def timings(key: str) -> Timings:
    if key not in ("dia_matvec", "dia_transposed") or not installed("cupy" if ON_GPU else "scipy"):
        return
    lib = Arrays("cupy" if ON_GPU else "numpy")
    xp, sparse = lib.module, importlib.import_module("cupyx.scipy.sparse" if ON_GPU else "scipy.sparse")
    offsets = xp.array([down * SIDE + across for down in (-1, 0, 1) for across in (-1, 0, 1)], dtype="int32")
    columns = xp.arange(N, dtype="int32")[:, None] + offsets
    stored = (columns >= 0) & (columns < N)
    starts = xp.zeros(N + 1, dtype="int32")
    starts[1:] = stored.sum(1).cumsum()
    matrix = sparse.csr_matrix((lib.randn(int(starts[-1])), columns[stored], starts), shape=(N, N))
    # The pattern is symmetric, so this also stands for a transpose that was converted to CSR beforehand.
    v = lib.randn(N)
    yield "cupy csr" if ON_GPU else "scipy csr", lib.time(lambda: matrix @ v, 10 if ON_GPU else 2)

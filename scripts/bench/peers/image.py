"""Filters by CuPy's or SciPy's ndimage, and integral images by two running sums."""

import importlib

from timing import ON_GPU, Arrays, Timings, array_libraries, installed

SIDE, CALLS = (8192, 10) if ON_GPU else (2048, 2)


def filters(key: str) -> Timings:
    lib = Arrays("cupy" if ON_GPU else "numpy")
    xp, ndimage = lib.module, importlib.import_module("cupyx.scipy.ndimage" if ON_GPU else "scipy.ndimage")
    image, kernel = lib.randn(SIDE, SIDE), xp.array([1, 4, 6, 4, 1], dtype="float32") / 16
    square = xp.outer(kernel, kernel)
    step = 2 if key == "image_pyr_down" else 1

    def two_passes() -> object:
        down = ndimage.correlate1d(image, kernel, 0, mode="nearest")[::step]
        return xp.ascontiguousarray(ndimage.correlate1d(down, kernel, 1, mode="nearest")[:, ::step])

    def one_pass() -> object:
        return xp.ascontiguousarray(ndimage.correlate(image, square, mode="nearest")[::step, ::step])

    def gaussian() -> object:
        return ndimage.gaussian_filter(image, 3, mode="constant", truncate=3)

    ways = [gaussian] if key == "image_gaussian" else [two_passes, one_pass]
    yield "cupy ndimage" if ON_GPU else "scipy ndimage", min(lib.time(way, CALLS) for way in ways)


def timings(key: str) -> Timings:
    if key == "image_integral":  # in float32, which is less work than ours
        for lib in array_libraries():
            image = lib.randn(SIDE, SIDE)
            yield lib.name, lib.time(lambda: image.cumsum(0).cumsum(1), CALLS)
    elif key != "image_pyr_up" and installed("cupy" if ON_GPU else "scipy"):
        yield from filters(key)
